title: Revised Geneva score
predicts: Pulmonary embolism, where it is suspected
gives: points
citation: Le Gal G et al., Ann Intern Med 2006;144:165–71
verified: Two implementations
inputs:
  age_years: {unit: years, range: [18, 120], completed: true}
  heart_rate_bpm: {unit: beats/min, range: [20, 300]}
  previous_dvt_or_pe: Ever
  surgery_or_fracture_past_month: Surgery under general anesthesia, or a broken limb
  active_malignancy: Present
  unilateral_lower_limb_pain: Present
  hemoptysis: Present
  deep_vein_tenderness_and_unilateral_edema: Both together
formula: >-
  if(age_years > 65, 1, 0) + 2 * (surgery_or_fracture_past_month + active_malignancy + hemoptysis)
  + 3 * (previous_dvt_or_pe + unilateral_lower_limb_pain)
  + 4 * deep_vein_tenderness_and_unilateral_edema
  + CASE WHEN heart_rate_bpm >= 95 THEN 5 WHEN heart_rate_bpm >= 75 THEN 3 ELSE 0 END
bands: {low: 0, intermediate: 4, high: 11}
