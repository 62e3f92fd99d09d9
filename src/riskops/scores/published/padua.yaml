title: Padua score
predicts: Venous thromboembolism in adult medical inpatients
gives: points
horizon: 90d
citation: Barbar S et al., J Thromb Haemost 2010;8:2450–7
verified: Two implementations and a guideline table
inputs:
  age_years: {unit: years, range: [18, 120], completed: true}
  bmi_kg_m2: {unit: kg/m², range: [10, 100]}
  active_cancer: Metastases, or chemotherapy or radiotherapy within six months
  previous_vte: Not counting superficial thrombosis
  reduced_mobility: In bed for three days or more
  thrombophilia: A known inherited or acquired thrombophilia
  recent_trauma_or_surgery: Within a month
  heart_or_respiratory_failure: Either or both
  acute_mi_or_ischemic_stroke: Either or both
  acute_infection_or_rheumatologic_disorder: Either or both
  hormonal_treatment: Current
terms:
  minor: >-
    if(age_years >= 70, 1, 0) + if(bmi_kg_m2 >= 30, 1, 0) + heart_or_respiratory_failure
    + acute_mi_or_ischemic_stroke + acute_infection_or_rheumatologic_disorder
formula: >-
  3 * (active_cancer + previous_vte + reduced_mobility + thrombophilia)
  + 2 * recent_trauma_or_surgery + hormonal_treatment + minor
bands: {low: 0, high: 4}
