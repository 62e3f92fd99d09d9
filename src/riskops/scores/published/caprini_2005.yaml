title: Caprini score (2005)
predicts: Venous thromboembolism in surgical patients
gives: points
citation: Caprini JA, Dis Mon 2005;51:70–8
verified: Three implementations and a reprinted table
inputs:
  age_years: {unit: years, range: [18, 120], completed: true}
  bmi_kg_m2: {unit: kg/m², range: [10, 100]}
  surgery:
    levels: [none, minor, major, laparoscopic, arthroscopic, lower_limb_arthroplasty]
    means: Major and laparoscopic operations count if they last over 45 minutes
  mobility: {levels: [normal, bed_rest, confined_over_72h]}
  major_surgery_past_month: Present
  heart_failure_past_month: Present
  sepsis_past_month: Present
  serious_lung_disease_past_month: Pneumonia included
  varicose_veins: Present
  swollen_legs: Present
  inflammatory_bowel_disease: Ever
  acute_mi: Present
  copd: Present
  other_risk_factor: Present
  oral_contraceptive_or_hrt: Current
  pregnant_or_postpartum: Now or within a month
  adverse_pregnancy_history: Unexplained stillbirth, recurrent miscarriage, or preterm birth with toxemia or growth restriction
  malignancy: Ever
  plaster_cast_past_month: Present
  central_venous_access: Present
  previous_dvt_or_pe: Ever
  family_history_of_thrombosis: Present
  factor_v_leiden: Present
  prothrombin_20210a: Present
  elevated_homocysteine: Present
  lupus_anticoagulant: Present
  anticardiolipin_antibodies: Present
  heparin_induced_thrombocytopenia: Present
  other_thrombophilia: Present
  stroke_past_month: Present
  hip_pelvis_leg_fracture_past_month: Present
  multiple_trauma_past_month: Present
  spinal_cord_injury_past_month: Present
formula: >-
  CASE WHEN age_years >= 75 THEN 3 WHEN age_years >= 61 THEN 2 WHEN age_years >= 41 THEN 1 ELSE 0 END
  + if(bmi_kg_m2 > 25, 1, 0)
  + CASE surgery WHEN 'none' THEN 0 WHEN 'minor' THEN 1 WHEN 'lower_limb_arthroplasty' THEN 5 ELSE 2 END
  + CASE mobility WHEN 'normal' THEN 0 WHEN 'bed_rest' THEN 1 ELSE 2 END
  + (major_surgery_past_month + heart_failure_past_month + sepsis_past_month
  + serious_lung_disease_past_month + varicose_veins + swollen_legs + inflammatory_bowel_disease
  + acute_mi + copd + other_risk_factor + oral_contraceptive_or_hrt + pregnant_or_postpartum
  + adverse_pregnancy_history)
  + 2 * (malignancy + plaster_cast_past_month + central_venous_access)
  + 3 * (previous_dvt_or_pe + family_history_of_thrombosis + factor_v_leiden + prothrombin_20210a
  + elevated_homocysteine + lupus_anticoagulant + anticardiolipin_antibodies
  + heparin_induced_thrombocytopenia + other_thrombophilia)
  + 5 * (stroke_past_month + hip_pelvis_leg_fracture_past_month + multiple_trauma_past_month
  + spinal_cord_injury_past_month)
bands: {low: 0, moderate: 2, high: 3, highest: 5}
