citation: Wilson PWF et al., Am J Med 2012;125:695–703
examples:
  - source: computed from the published points or coefficients; estimateCVRisk agrees to 4 decimals
    cases:
      - {score: 0.135404, values: {sex: male, age_years: 62, bmi_kg_m2: 25, vascular_beds_count: 1, region: eastern_europe_or_middle_east}, present: [diabetes, cv_event_past_year, heart_failure, statin, aspirin]}
      - {score: 0.044171, values: {sex: male, age_years: 62, bmi_kg_m2: 25, vascular_beds_count: 1, region: other}}
      - {score: 0.039956, values: {sex: female, age_years: 62, bmi_kg_m2: 25, vascular_beds_count: 1, region: other}}
      - {score: 0.044171, values: {sex: male, age_years: 62, bmi_kg_m2: 20, vascular_beds_count: 1, region: other}}
      - {score: 0.059984, values: {sex: male, age_years: 62, bmi_kg_m2: 19.9, vascular_beds_count: 1, region: other}}
      - {score: 0.026367, values: {sex: male, age_years: 45, bmi_kg_m2: 25, vascular_beds_count: 1, region: other}}
      - {score: 0.046919, values: {sex: male, age_years: 64, bmi_kg_m2: 25, vascular_beds_count: 1, region: other}}
      - {score: 0.048354, values: {sex: male, age_years: 65, bmi_kg_m2: 25, vascular_beds_count: 1, region: other}}
      - {score: 0.087832, values: {sex: male, age_years: 85, bmi_kg_m2: 25, vascular_beds_count: 1, region: other}}
      - {score: 0.055878, values: {sex: male, age_years: 62, bmi_kg_m2: 25, vascular_beds_count: 1, region: other}, present: [current_smoker]}
      - {score: 0.057268, values: {sex: male, age_years: 62, bmi_kg_m2: 25, vascular_beds_count: 1, region: other}, present: [atrial_fibrillation]}
      - {score: 0.059318, values: {sex: male, age_years: 62, bmi_kg_m2: 25, vascular_beds_count: 2, region: other}}
      - {score: 0.07944, values: {sex: male, age_years: 62, bmi_kg_m2: 25, vascular_beds_count: 3, region: other}}
      - {score: 0.030277, values: {sex: male, age_years: 62, bmi_kg_m2: 25, vascular_beds_count: 1, region: other}, present: [statin, aspirin]}
      - {score: 0.032398, values: {sex: male, age_years: 62, bmi_kg_m2: 25, vascular_beds_count: 1, region: japan_or_australia}}
  - source: computed from the published points or coefficients; estimateCVRisk caps this at 0.30
    cases:
      - {score: 0.692546, values: {sex: male, age_years: 80, bmi_kg_m2: 19, vascular_beds_count: 3, region: other}, present: [current_smoker, diabetes, cv_event_past_year, heart_failure, atrial_fibrillation]}
