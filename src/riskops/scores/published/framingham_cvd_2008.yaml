title: Framingham general cardiovascular risk
predicts: A first cardiovascular event of any kind
gives: risk
horizon: 10y
citation: D'Agostino RB et al., Circulation 2008;117:743–53
verified: Three implementations and the paper's examples
inputs:
  sex: {levels: [female, male]}
  age_years: {unit: years, range: [30, 74], completed: true}
  total_cholesterol_mg_dl: {unit: mg/dL, range: [50, 1000]}
  hdl_cholesterol_mg_dl: {unit: mg/dL, range: [5, 200]}
  systolic_bp_mmhg: {unit: mmHg, range: [60, 300]}
  bp_treated: On treatment for high blood pressure
  current_smoker: Smokes now
  diabetes: Present
terms:
  women: >-
    2.32888 * ln(age_years) + 1.20904 * ln(total_cholesterol_mg_dl)
    - 0.70833 * ln(hdl_cholesterol_mg_dl)
    + if(bp_treated = 1, 2.82263, 2.76157) * ln(systolic_bp_mmhg)
    + 0.52873 * current_smoker + 0.69154 * diabetes - 26.1931
  men: >-
    3.06117 * ln(age_years) + 1.12370 * ln(total_cholesterol_mg_dl)
    - 0.93263 * ln(hdl_cholesterol_mg_dl)
    + if(bp_treated = 1, 1.99881, 1.93303) * ln(systolic_bp_mmhg)
    + 0.65451 * current_smoker + 0.57367 * diabetes - 23.9802
formula: 1 - if(sex = 'female', pow(0.95012, exp(women)), pow(0.88936, exp(men)))
