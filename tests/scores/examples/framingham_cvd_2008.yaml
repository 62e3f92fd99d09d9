citation: D'Agostino RB et al., Circulation 2008;117:743–53
examples:
  - source: joyceho/cvdm output; D'Agostino 2008 worked example (10.48%) as quoted by estimateCVRisk
    cases:
      - {score: 0.104842, values: {sex: female, age_years: 61, total_cholesterol_mg_dl: 180, hdl_cholesterol_mg_dl: 47, systolic_bp_mmhg: 124}, present: [current_smoker]}
  - source: joyceho/cvdm output; D'Agostino 2008 worked example (15.62%) as quoted by estimateCVRisk
    cases:
      - {score: 0.156227, values: {sex: male, age_years: 53, total_cholesterol_mg_dl: 161, hdl_cholesterol_mg_dl: 55, systolic_bp_mmhg: 125}, present: [bp_treated, diabetes]}
  - source: joyceho/cvdm output
    cases:
      - {score: 0.00653, values: {sex: female, age_years: 30, total_cholesterol_mg_dl: 160, hdl_cholesterol_mg_dl: 60, systolic_bp_mmhg: 110}}
      - {score: 0.008689, values: {sex: male, age_years: 30, total_cholesterol_mg_dl: 160, hdl_cholesterol_mg_dl: 60, systolic_bp_mmhg: 110}}
  - source: joyceho/cvdm output; CVrisk agrees to 4 decimals
    cases:
      - {score: 0.907855, values: {sex: female, age_years: 74, total_cholesterol_mg_dl: 280, hdl_cholesterol_mg_dl: 35, systolic_bp_mmhg: 170}, present: [bp_treated, current_smoker, diabetes]}
      - {score: 0.991486, values: {sex: male, age_years: 74, total_cholesterol_mg_dl: 280, hdl_cholesterol_mg_dl: 35, systolic_bp_mmhg: 170}, present: [bp_treated, current_smoker, diabetes]}
      - {score: 0.053477, values: {sex: female, age_years: 55, total_cholesterol_mg_dl: 213, hdl_cholesterol_mg_dl: 50, systolic_bp_mmhg: 120}}
      - {score: 0.102325, values: {sex: male, age_years: 55, total_cholesterol_mg_dl: 213, hdl_cholesterol_mg_dl: 50, systolic_bp_mmhg: 120}}
      - {score: 0.070976, values: {sex: female, age_years: 55, total_cholesterol_mg_dl: 213, hdl_cholesterol_mg_dl: 50, systolic_bp_mmhg: 120}, present: [bp_treated]}
      - {score: 0.137486, values: {sex: male, age_years: 55, total_cholesterol_mg_dl: 213, hdl_cholesterol_mg_dl: 50, systolic_bp_mmhg: 120}, present: [bp_treated]}
      - {score: 0.223561, values: {sex: female, age_years: 45, total_cholesterol_mg_dl: 250, hdl_cholesterol_mg_dl: 38, systolic_bp_mmhg: 138}, present: [current_smoker, diabetes]}
      - {score: 0.332414, values: {sex: male, age_years: 45, total_cholesterol_mg_dl: 250, hdl_cholesterol_mg_dl: 38, systolic_bp_mmhg: 138}, present: [current_smoker, diabetes]}
