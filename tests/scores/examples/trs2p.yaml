citation: Bohula EA et al., Circulation 2016;134:304–13
examples:
  - source: points computed from the published points or coefficients; 3-year rate is estimateCVRisk output
    cases:
      - {score: 0, values: {age_years: 60, egfr_ml_min_1_73m2: 85}}
      - {score: 0, values: {age_years: 74, egfr_ml_min_1_73m2: 60}}
      - {score: 1, values: {age_years: 75, egfr_ml_min_1_73m2: 85}}
      - {score: 1, values: {age_years: 60, egfr_ml_min_1_73m2: 59.9}}
      - {score: 1, values: {age_years: 60, egfr_ml_min_1_73m2: 85}, present: [heart_failure]}
      - {score: 1, values: {age_years: 60, egfr_ml_min_1_73m2: 85}, present: [hypertension]}
      - {score: 1, values: {age_years: 60, egfr_ml_min_1_73m2: 85}, present: [diabetes]}
      - {score: 1, values: {age_years: 60, egfr_ml_min_1_73m2: 85}, present: [prior_stroke]}
      - {score: 1, values: {age_years: 60, egfr_ml_min_1_73m2: 85}, present: [prior_cabg]}
      - {score: 1, values: {age_years: 60, egfr_ml_min_1_73m2: 85}, present: [peripheral_artery_disease]}
      - {score: 1, values: {age_years: 60, egfr_ml_min_1_73m2: 85}, present: [current_smoker]}
      - {score: 2, values: {age_years: 60, egfr_ml_min_1_73m2: 85}, present: [heart_failure, hypertension]}
      - {score: 3, values: {age_years: 60, egfr_ml_min_1_73m2: 85}, present: [heart_failure, hypertension, diabetes]}
      - {score: 4, values: {age_years: 60, egfr_ml_min_1_73m2: 85}, present: [heart_failure, hypertension, diabetes, prior_stroke]}
      - {score: 5, values: {age_years: 60, egfr_ml_min_1_73m2: 85}, present: [heart_failure, hypertension, diabetes, prior_stroke, prior_cabg]}
      - {score: 6, values: {age_years: 60, egfr_ml_min_1_73m2: 85}, present: [heart_failure, hypertension, diabetes, prior_stroke, prior_cabg, peripheral_artery_disease]}
      - {score: 7, values: {age_years: 60, egfr_ml_min_1_73m2: 85}, present: [heart_failure, hypertension, diabetes, prior_stroke, prior_cabg, peripheral_artery_disease, current_smoker]}
      - {score: 9, values: {age_years: 80, egfr_ml_min_1_73m2: 40}, present: [heart_failure, hypertension, diabetes, prior_stroke, prior_cabg, peripheral_artery_disease, current_smoker]}
