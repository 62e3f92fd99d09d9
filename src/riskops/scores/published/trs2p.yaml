title: TRS 2°P
predicts: Cardiovascular death, heart attack or ischemic stroke in stable patients after a heart attack
gives: points
horizon: 3y
citation: Bohula EA et al., Circulation 2016;134:304–13
verified: One implementation and two published lists of its items
inputs:
  age_years: {unit: years, range: [18, 120], completed: true}
  egfr_ml_min_1_73m2: {unit: mL/min/1.73 m², range: [1, 250]}
  heart_failure: Present
  hypertension: Present
  diabetes: Present
  prior_stroke: Ever
  prior_cabg: Coronary bypass surgery, ever
  peripheral_artery_disease: Present
  current_smoker: Smokes now
terms:
  nine_items: >-
    if(age_years >= 75, 1, 0) + if(egfr_ml_min_1_73m2 < 60, 1, 0) + heart_failure + hypertension
    + diabetes + prior_stroke + prior_cabg + peripheral_artery_disease + current_smoker
formula: nine_items
