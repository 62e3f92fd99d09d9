citation: Bergmark BA et al., Diabetes Care 2018;41:577
examples:
  - source: computed from the published points or coefficients
    cases:
      - {score: 0, values: {age_years: 60, egfr_ml_min_1_73m2: 85}}
      - {score: 1, values: {age_years: 60, egfr_ml_min_1_73m2: 85}, present: [prior_mi]}
      - {score: 1, values: {age_years: 74, egfr_ml_min_1_73m2: 60}, present: [prior_mi]}
      - {score: 2, values: {age_years: 75, egfr_ml_min_1_73m2: 85}, present: [prior_mi]}
      - {score: 2, values: {age_years: 60, egfr_ml_min_1_73m2: 59.9}, present: [prior_mi]}
      - {score: 2, values: {age_years: 60, egfr_ml_min_1_73m2: 85}, present: [hypertension, prior_stroke]}
      - {score: 4, values: {age_years: 60, egfr_ml_min_1_73m2: 85}, present: [diabetes, prior_cabg, current_smoker, prior_mi]}
      - {score: 2, values: {age_years: 60, egfr_ml_min_1_73m2: 85}, present: [heart_failure, peripheral_artery_disease]}
      - {score: 9, values: {age_years: 80, egfr_ml_min_1_73m2: 40}, present: [heart_failure, hypertension, diabetes, prior_stroke, prior_cabg, peripheral_artery_disease, current_smoker]}
      - {score: 10, values: {age_years: 80, egfr_ml_min_1_73m2: 40}, present: [heart_failure, hypertension, diabetes, prior_stroke, prior_cabg, peripheral_artery_disease, current_smoker, prior_mi]}
