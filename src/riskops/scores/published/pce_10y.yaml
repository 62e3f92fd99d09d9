title: Pooled Cohort Equations
predicts: A first heart attack, coronary death or stroke
gives: risk
horizon: 10y
citation: Goff DC et al., Circulation 2014;129(25 Suppl 2):S49–73
verified: Three implementations and the guideline's examples
inputs:
  sex: {levels: [female, male]}
  race: {levels: [black, white, asian, hispanic, other], means: All but black take the white equations}
  age_years: {unit: years, range: [40, 79], completed: true}
  total_cholesterol_mg_dl: {unit: mg/dL, range: [130, 320]}
  hdl_cholesterol_mg_dl: {unit: mg/dL, range: [20, 100]}
  systolic_bp_mmhg: {unit: mmHg, range: [90, 200]}
  bp_treated: On treatment for high blood pressure
  current_smoker: Smokes now
  diabetes: Present
terms:
  a: ln(age_years)
  tc: ln(total_cholesterol_mg_dl)
  hdl: ln(hdl_cholesterol_mg_dl)
  sbp: ln(systolic_bp_mmhg)
  white_women: >-
    -29.799 * a + 4.884 * a * a + (13.540 - 3.114 * a) * tc + (3.149 * a - 13.578) * hdl
    + if(bp_treated = 1, 2.019, 1.957) * sbp + (7.574 - 1.665 * a) * current_smoker
    + 0.661 * diabetes + 29.18
  black_women: >-
    17.114 * a + 0.940 * tc + (4.475 * a - 18.920) * hdl
    + if(bp_treated = 1, 29.291 - 6.432 * a, 27.820 - 6.087 * a) * sbp + 0.691 * current_smoker
    + 0.874 * diabetes - 86.61
  white_men: >-
    12.344 * a + (11.853 - 2.664 * a) * tc + (1.769 * a - 7.990) * hdl
    + if(bp_treated = 1, 1.797, 1.764) * sbp + (7.837 - 1.795 * a) * current_smoker
    + 0.658 * diabetes - 61.18
  black_men: >-
    2.469 * a + 0.302 * tc - 0.307 * hdl + if(bp_treated = 1, 1.916, 1.809) * sbp
    + 0.549 * current_smoker + 0.645 * diabetes - 19.54
  survival: >-
    if(sex = 'female', if(race = 'black', 0.9533, 0.9665), if(race = 'black', 0.8954, 0.9144))
formula: >-
  1 - pow(survival, exp(if(sex = 'female',
  if(race = 'black', black_women, white_women), if(race = 'black', black_men, white_men))))
