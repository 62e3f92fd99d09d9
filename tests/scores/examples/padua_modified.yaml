citation: Prediction of Venous Thromboembolism in Diverse Populations…, after Barbar S et al., J Thromb Haemost 2010;8:2450–7
examples:
  - source: computed from the published points or coefficients
    cases:
      - {score: 0, values: {age_years: 50, bmi_kg_m2: 24}}
      - {score: 0, values: {age_years: 69, bmi_kg_m2: 29.9}}
      - {score: 1, values: {age_years: 70, bmi_kg_m2: 24}}
      - {score: 1, values: {age_years: 50, bmi_kg_m2: 30}}
      - {score: 3, values: {age_years: 50, bmi_kg_m2: 24}, present: [cancer_diagnosis_past_year]}
      - {score: 0, values: {age_years: 50, bmi_kg_m2: 24}}
      - {score: 0, values: {age_years: 50, bmi_kg_m2: 24}}
      - {score: 3, values: {age_years: 50, bmi_kg_m2: 24}, present: [thrombophilia]}
      - {score: 0, values: {age_years: 50, bmi_kg_m2: 24}}
      - {score: 2, values: {age_years: 50, bmi_kg_m2: 24}, present: [recent_surgery]}
      - {score: 1, values: {age_years: 50, bmi_kg_m2: 24}, present: [heart_or_respiratory_failure]}
      - {score: 1, values: {age_years: 50, bmi_kg_m2: 24}, present: [acute_mi_or_ischemic_stroke]}
      - {score: 1, values: {age_years: 50, bmi_kg_m2: 24}, present: [acute_infection_or_rheumatologic_disorder]}
      - {score: 1, values: {age_years: 50, bmi_kg_m2: 24}, present: [hormonal_treatment_past_year]}
      - {score: 4, values: {age_years: 70, bmi_kg_m2: 24}, present: [cancer_diagnosis_past_year]}
      - {score: 4, values: {age_years: 70, bmi_kg_m2: 30}, present: [recent_surgery]}
      - {score: 14, values: {age_years: 85, bmi_kg_m2: 35}, present: [thrombophilia, heart_or_respiratory_failure, acute_mi_or_ischemic_stroke, acute_infection_or_rheumatologic_disorder, cancer_diagnosis_past_year, recent_surgery, hormonal_treatment_past_year]}
