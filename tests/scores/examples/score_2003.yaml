citation: Conroy RM et al., Eur Heart J 2003;24:987–1003
examples:
  - source: joyceho/cvdm output
    cases:
      - {score: 0.000347, values: {sex: female, region: low, age_years: 40, total_cholesterol_mmol_l: 4, systolic_bp_mmhg: 120}}
      - {score: 0.001674, values: {sex: male, region: low, age_years: 40, total_cholesterol_mmol_l: 4, systolic_bp_mmhg: 120}}
      - {score: 0.000565, values: {sex: female, region: high, age_years: 40, total_cholesterol_mmol_l: 4, systolic_bp_mmhg: 120}}
      - {score: 0.003356, values: {sex: male, region: high, age_years: 40, total_cholesterol_mmol_l: 4, systolic_bp_mmhg: 120}}
      - {score: 0.005428, values: {sex: female, region: low, age_years: 55, total_cholesterol_mmol_l: 6, systolic_bp_mmhg: 120}}
      - {score: 0.014704, values: {sex: male, region: low, age_years: 55, total_cholesterol_mmol_l: 6, systolic_bp_mmhg: 120}}
      - {score: 0.008472, values: {sex: female, region: high, age_years: 55, total_cholesterol_mmol_l: 6, systolic_bp_mmhg: 120}}
      - {score: 0.028041, values: {sex: male, region: high, age_years: 55, total_cholesterol_mmol_l: 6, systolic_bp_mmhg: 120}}
      - {score: 0.032461, values: {sex: female, region: low, age_years: 60, total_cholesterol_mmol_l: 5.2, systolic_bp_mmhg: 150}, present: [current_smoker]}
      - {score: 0.070921, values: {sex: male, region: low, age_years: 60, total_cholesterol_mmol_l: 5.2, systolic_bp_mmhg: 150}, present: [current_smoker]}
      - {score: 0.048503, values: {sex: female, region: high, age_years: 60, total_cholesterol_mmol_l: 5.2, systolic_bp_mmhg: 150}, present: [current_smoker]}
      - {score: 0.128111, values: {sex: male, region: high, age_years: 60, total_cholesterol_mmol_l: 5.2, systolic_bp_mmhg: 150}, present: [current_smoker]}
      - {score: 0.148814, values: {sex: female, region: low, age_years: 65, total_cholesterol_mmol_l: 8, systolic_bp_mmhg: 180}, present: [current_smoker]}
      - {score: 0.288518, values: {sex: male, region: low, age_years: 65, total_cholesterol_mmol_l: 8, systolic_bp_mmhg: 180}, present: [current_smoker]}
      - {score: 0.223307, values: {sex: female, region: high, age_years: 65, total_cholesterol_mmol_l: 8, systolic_bp_mmhg: 180}, present: [current_smoker]}
      - {score: 0.490739, values: {sex: male, region: high, age_years: 65, total_cholesterol_mmol_l: 8, systolic_bp_mmhg: 180}, present: [current_smoker]}
