citation: Lip GYH et al., Chest 2010, doi:10.1378/chest.09-1584
examples:
  - source: MedCalc-Bench-Verified output; vitaldb/medcalc and IMI-HD/rapid_cv_score agree
    cases:
      - {score: 0, values: {age_years: 50, sex: male}}
      - {score: 1, values: {age_years: 50, sex: female}}
      - {score: 0, values: {age_years: 64, sex: male}}
      - {score: 1, values: {age_years: 65, sex: male}}
      - {score: 1, values: {age_years: 74, sex: male}}
      - {score: 2, values: {age_years: 75, sex: male}}
      - {score: 1, values: {age_years: 50, sex: male}, present: [heart_failure]}
      - {score: 1, values: {age_years: 50, sex: male}, present: [hypertension]}
      - {score: 1, values: {age_years: 50, sex: male}, present: [diabetes]}
      - {score: 2, values: {age_years: 50, sex: male}, present: [stroke_tia_or_thromboembolism]}
      - {score: 1, values: {age_years: 50, sex: male}, present: [vascular_disease]}
      - {score: 4, values: {age_years: 70, sex: female}, present: [hypertension, diabetes]}
      - {score: 9, values: {age_years: 80, sex: female}, present: [heart_failure, hypertension, diabetes, stroke_tia_or_thromboembolism, vascular_disease]}
