citation: Caprini JA, Dis Mon 2005;51:70–8
examples:
  - source: MedCalc-Bench-Verified output; vitaldb/medcalc agrees
    cases:
      - {score: 0, values: {age_years: 40, bmi_kg_m2: 25, surgery: none, mobility: normal}}
      - {score: 1, values: {age_years: 41, bmi_kg_m2: 22, surgery: none, mobility: normal}}
      - {score: 1, values: {age_years: 60, bmi_kg_m2: 22, surgery: none, mobility: normal}}
      - {score: 2, values: {age_years: 61, bmi_kg_m2: 22, surgery: none, mobility: normal}}
      - {score: 2, values: {age_years: 74, bmi_kg_m2: 22, surgery: none, mobility: normal}}
      - {score: 3, values: {age_years: 75, bmi_kg_m2: 22, surgery: none, mobility: normal}}
      - {score: 2, values: {age_years: 30, bmi_kg_m2: 25.1, surgery: minor, mobility: normal}}
      - {score: 4, values: {age_years: 30, bmi_kg_m2: 22, surgery: major, mobility: normal}, present: [malignancy]}
      - {score: 5, values: {age_years: 30, bmi_kg_m2: 22, surgery: lower_limb_arthroplasty, mobility: normal}}
      - {score: 6, values: {age_years: 30, bmi_kg_m2: 22, surgery: arthroscopic, mobility: normal}, present: [plaster_cast_past_month, central_venous_access]}
      - {score: 7, values: {age_years: 30, bmi_kg_m2: 22, surgery: laparoscopic, mobility: normal}, present: [varicose_veins, swollen_legs, previous_dvt_or_pe]}
      - {score: 8, values: {age_years: 30, bmi_kg_m2: 22, surgery: none, mobility: confined_over_72h}, present: [copd, stroke_past_month]}
      - {score: 9, values: {age_years: 65, bmi_kg_m2: 22, surgery: none, mobility: bed_rest}, present: [major_surgery_past_month, heart_failure_past_month, sepsis_past_month, serious_lung_disease_past_month, inflammatory_bowel_disease, acute_mi]}
      - {score: 24, values: {age_years: 30, bmi_kg_m2: 22, surgery: none, mobility: normal}, present: [family_history_of_thrombosis, factor_v_leiden, prothrombin_20210a, elevated_homocysteine, lupus_anticoagulant, anticardiolipin_antibodies, heparin_induced_thrombocytopenia, other_thrombophilia]}
      - {score: 15, values: {age_years: 30, bmi_kg_m2: 22, surgery: none, mobility: normal}, present: [hip_pelvis_leg_fracture_past_month, multiple_trauma_past_month, spinal_cord_injury_past_month]}
  - source: computed from the published points or coefficients
    cases:
      - {score: 3, values: {age_years: 30, bmi_kg_m2: 22, surgery: none, mobility: normal}, present: [oral_contraceptive_or_hrt, pregnant_or_postpartum, adverse_pregnancy_history]}
      - {score: 77, values: {age_years: 80, bmi_kg_m2: 30, surgery: lower_limb_arthroplasty, mobility: confined_over_72h}, present: [major_surgery_past_month, heart_failure_past_month, sepsis_past_month, serious_lung_disease_past_month, varicose_veins, swollen_legs, inflammatory_bowel_disease, acute_mi, copd, other_risk_factor, oral_contraceptive_or_hrt, pregnant_or_postpartum, adverse_pregnancy_history, malignancy, plaster_cast_past_month, central_venous_access, previous_dvt_or_pe, family_history_of_thrombosis, factor_v_leiden, prothrombin_20210a, elevated_homocysteine, lupus_anticoagulant, anticardiolipin_antibodies, heparin_induced_thrombocytopenia, other_thrombophilia, stroke_past_month, hip_pelvis_leg_fracture_past_month, multiple_trauma_past_month, spinal_cord_injury_past_month]}
