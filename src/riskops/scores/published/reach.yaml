title: REACH risk score
predicts: The next cardiovascular event in outpatients with atherothrombotic disease
gives: risk
horizon: 609d   # 20 months
citation: Wilson PWF et al., Am J Med 2012;125:695–703
verified: One implementation only
inputs:
  sex: {levels: [female, male]}
  age_years: {unit: years, range: [45, 120], completed: true}
  current_smoker: Smokes now
  diabetes: Present
  bmi_kg_m2: {unit: kg/m², range: [10, 100]}
  vascular_beds_count: {range: [1, 3], means: "Diseased beds: coronary, cerebral, peripheral"}
  cv_event_past_year: Any cardiovascular event
  heart_failure: Present
  atrial_fibrillation: Present
  statin: Current
  aspirin: Current
  region: {levels: [eastern_europe_or_middle_east, japan_or_australia, other]}
formula: >-
  1 - pow(0.93681, exp(if(sex = 'male', 0.10246, 0) + 0.03089 * age_years + 0.24121 * current_smoker
  + 0.37824 * diabetes + if(bmi_kg_m2 < 20, 0.31428, 0) + 0.30277 * vascular_beds_count
  + 0.38168 * cv_event_past_year + 0.51873 * heart_failure + 0.26652 * atrial_fibrillation
  - 0.28332 * statin - 0.10151 * aspirin - 2.68845
  + CASE region WHEN 'other' THEN 0 WHEN 'japan_or_australia' THEN -0.31604 ELSE 0.27574 END))
