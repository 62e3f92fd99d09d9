citation: Goff DC et al., Circulation 2014;129(25 Suppl 2):S49–73; Muntner P et al., JAMA 2014;311:1406–15
examples:
  - source: joyceho/cvdm output
    cases:
      - {score: 0.006721, values: {sex: female, race: white, age_years: 55, total_cholesterol_mg_dl: 213, hdl_cholesterol_mg_dl: 50, systolic_bp_mmhg: 120}}
      - {score: 0.011642, values: {sex: female, race: black, age_years: 55, total_cholesterol_mg_dl: 213, hdl_cholesterol_mg_dl: 50, systolic_bp_mmhg: 120}}
      - {score: 0.023338, values: {sex: male, race: white, age_years: 55, total_cholesterol_mg_dl: 213, hdl_cholesterol_mg_dl: 50, systolic_bp_mmhg: 120}}
      - {score: 0.024467, values: {sex: male, race: black, age_years: 55, total_cholesterol_mg_dl: 213, hdl_cholesterol_mg_dl: 50, systolic_bp_mmhg: 120}}
      - {score: 0.000121, values: {sex: female, race: white, age_years: 40, total_cholesterol_mg_dl: 130, hdl_cholesterol_mg_dl: 100, systolic_bp_mmhg: 90}}
      - {score: 5.2e-05, values: {sex: female, race: black, age_years: 40, total_cholesterol_mg_dl: 130, hdl_cholesterol_mg_dl: 100, systolic_bp_mmhg: 90}}
      - {score: 0.000388, values: {sex: male, race: white, age_years: 40, total_cholesterol_mg_dl: 130, hdl_cholesterol_mg_dl: 100, systolic_bp_mmhg: 90}}
      - {score: 0.004659, values: {sex: male, race: black, age_years: 40, total_cholesterol_mg_dl: 130, hdl_cholesterol_mg_dl: 100, systolic_bp_mmhg: 90}}
      - {score: 0.466485, values: {sex: female, race: white, age_years: 79, total_cholesterol_mg_dl: 320, hdl_cholesterol_mg_dl: 20, systolic_bp_mmhg: 200}, present: [bp_treated, current_smoker, diabetes]}
      - {score: 0.402282, values: {sex: female, race: black, age_years: 79, total_cholesterol_mg_dl: 320, hdl_cholesterol_mg_dl: 20, systolic_bp_mmhg: 200}, present: [bp_treated, current_smoker, diabetes]}
      - {score: 0.735539, values: {sex: male, race: black, age_years: 79, total_cholesterol_mg_dl: 320, hdl_cholesterol_mg_dl: 20, systolic_bp_mmhg: 200}, present: [bp_treated, current_smoker, diabetes]}
      - {score: 0.060793, values: {sex: female, race: white, age_years: 62, total_cholesterol_mg_dl: 240, hdl_cholesterol_mg_dl: 42, systolic_bp_mmhg: 145}, present: [bp_treated, current_smoker]}
      - {score: 0.108528, values: {sex: female, race: black, age_years: 62, total_cholesterol_mg_dl: 240, hdl_cholesterol_mg_dl: 42, systolic_bp_mmhg: 145}, present: [bp_treated, current_smoker]}
      - {score: 0.140363, values: {sex: male, race: black, age_years: 62, total_cholesterol_mg_dl: 240, hdl_cholesterol_mg_dl: 42, systolic_bp_mmhg: 145}, present: [bp_treated, current_smoker]}
      - {score: 0.006721, values: {sex: female, race: asian, age_years: 55, total_cholesterol_mg_dl: 213, hdl_cholesterol_mg_dl: 50, systolic_bp_mmhg: 120}}
      - {score: 0.023338, values: {sex: male, race: hispanic, age_years: 55, total_cholesterol_mg_dl: 213, hdl_cholesterol_mg_dl: 50, systolic_bp_mmhg: 120}}
      - {score: 0.013924, values: {sex: female, race: black, age_years: 48, total_cholesterol_mg_dl: 180, hdl_cholesterol_mg_dl: 60, systolic_bp_mmhg: 135}, present: [diabetes]}
  - source: computed from the published points or coefficients; PooledCohort gives 0.672338
    cases:
      - {score: 0.672923, values: {sex: male, race: white, age_years: 79, total_cholesterol_mg_dl: 320, hdl_cholesterol_mg_dl: 20, systolic_bp_mmhg: 200}, present: [bp_treated, current_smoker, diabetes]}
  - source: computed from the published points or coefficients; PooledCohort gives 0.126431
    cases:
      - {score: 0.12662, values: {sex: male, race: white, age_years: 62, total_cholesterol_mg_dl: 240, hdl_cholesterol_mg_dl: 42, systolic_bp_mmhg: 145}, present: [bp_treated, current_smoker]}
  - source: computed from the published points or coefficients; PooledCohort gives 0.094800
    cases:
      - {score: 0.094945, values: {sex: male, race: white, age_years: 54, total_cholesterol_mg_dl: 170, hdl_cholesterol_mg_dl: 50, systolic_bp_mmhg: 157}, present: [current_smoker, diabetes]}
