title: SMART risk score
predicts: Heart attack, stroke or vascular death in people with arterial disease
gives: risk
horizon: 10y
citation: Dorresteijn JAN et al., Heart 2013;99:866
verified: Two unrelated implementations; the ranges are those of one
inputs:
  age_years: {unit: years, range: [30, 90], completed: true}
  sex: {levels: [female, male]}
  current_smoker: Smokes now
  systolic_bp_mmhg: {unit: mmHg, range: [70, 200]}
  diabetes: Present
  coronary_artery_disease: Present
  cerebrovascular_disease: Present
  abdominal_aortic_aneurysm: Present
  peripheral_artery_disease: Present
  years_since_first_vascular_diagnosis: {unit: years, range: [0, 30]}
  hdl_cholesterol_mmol_l: {unit: mmol/L, range: [0.6, 2.5]}
  total_cholesterol_mmol_l: {unit: mmol/L, range: [2.5, 8]}
  egfr_ml_min_1_73m2: {unit: mL/min/1.73 m², range: [21.6, 178.4]}
  hs_crp_mg_l: {unit: mg/L, range: [0.1, 15]}
formula: >-
  1 - pow(0.81066, exp(2.099 + (0.00105 * age_years - 0.0850) * age_years
  + if(sex = 'male', 0.156, 0) + 0.262 * current_smoker + 0.00429 * systolic_bp_mmhg
  + 0.223 * diabetes + 0.140 * coronary_artery_disease + 0.406 * cerebrovascular_disease
  + 0.558 * abdominal_aortic_aneurysm + 0.283 * peripheral_artery_disease
  + 0.0229 * years_since_first_vascular_diagnosis - 0.426 * hdl_cholesterol_mmol_l
  + 0.0959 * total_cholesterol_mmol_l
  + (0.000306 * egfr_ml_min_1_73m2 - 0.0532) * egfr_ml_min_1_73m2 + 0.139 * ln(hs_crp_mg_l)))
