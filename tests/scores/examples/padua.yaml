citation: Barbar S et al., J Thromb Haemost 2010;8:2450–7
examples:
  - source: vitaldb/medcalc output (age and BMI flags set from the published definition)
    cases:
      - {score: 0, band: low, values: {age_years: 50, bmi_kg_m2: 24}}
      - {score: 0, band: low, values: {age_years: 69, bmi_kg_m2: 29.9}}
      - {score: 1, band: low, values: {age_years: 70, bmi_kg_m2: 24}}
      - {score: 1, band: low, values: {age_years: 50, bmi_kg_m2: 30}}
      - {score: 3, band: low, values: {age_years: 50, bmi_kg_m2: 24}, present: [active_cancer]}
      - {score: 3, band: low, values: {age_years: 50, bmi_kg_m2: 24}, present: [previous_vte]}
      - {score: 3, band: low, values: {age_years: 50, bmi_kg_m2: 24}, present: [reduced_mobility]}
      - {score: 3, band: low, values: {age_years: 50, bmi_kg_m2: 24}, present: [thrombophilia]}
      - {score: 2, band: low, values: {age_years: 50, bmi_kg_m2: 24}, present: [recent_trauma_or_surgery]}
      - {score: 1, band: low, values: {age_years: 50, bmi_kg_m2: 24}, present: [heart_or_respiratory_failure]}
      - {score: 1, band: low, values: {age_years: 50, bmi_kg_m2: 24}, present: [acute_mi_or_ischemic_stroke]}
      - {score: 1, band: low, values: {age_years: 50, bmi_kg_m2: 24}, present: [acute_infection_or_rheumatologic_disorder]}
      - {score: 1, band: low, values: {age_years: 50, bmi_kg_m2: 24}, present: [hormonal_treatment]}
      - {score: 4, band: high, values: {age_years: 70, bmi_kg_m2: 24}, present: [active_cancer]}
      - {score: 4, band: high, values: {age_years: 70, bmi_kg_m2: 30}, present: [recent_trauma_or_surgery]}
      - {score: 20, band: high, values: {age_years: 85, bmi_kg_m2: 35}, present: [active_cancer, previous_vte, reduced_mobility, thrombophilia, recent_trauma_or_surgery, heart_or_respiratory_failure, acute_mi_or_ischemic_stroke, acute_infection_or_rheumatologic_disorder, hormonal_treatment]}
