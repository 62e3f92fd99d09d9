citation: Goff DC et al., Circulation 2014;129(25 Suppl 2):S49–73
examples:
  - source: joyceho/cvdm output; CVrisk agrees to 4 decimals; Goff 2014 worked example prints 2.1%
    cases:
      - {score: 0.020522, values: {sex: female, race: white, age_years: 55, total_cholesterol_mg_dl: 213, hdl_cholesterol_mg_dl: 50, systolic_bp_mmhg: 120}}
  - source: joyceho/cvdm output; CVrisk agrees to 4 decimals; Goff 2014 worked example prints 3.0%
    cases:
      - {score: 0.030263, values: {sex: female, race: black, age_years: 55, total_cholesterol_mg_dl: 213, hdl_cholesterol_mg_dl: 50, systolic_bp_mmhg: 120}}
  - source: joyceho/cvdm output; CVrisk agrees to 4 decimals; Goff 2014 worked example prints 5.3%
    cases:
      - {score: 0.053844, values: {sex: male, race: white, age_years: 55, total_cholesterol_mg_dl: 213, hdl_cholesterol_mg_dl: 50, systolic_bp_mmhg: 120}}
  - source: joyceho/cvdm output; CVrisk agrees to 4 decimals; Goff 2014 worked example prints 6.1%
    cases:
      - {score: 0.060734, values: {sex: male, race: black, age_years: 55, total_cholesterol_mg_dl: 213, hdl_cholesterol_mg_dl: 50, systolic_bp_mmhg: 120}}
  - source: joyceho/cvdm output
    cases:
      - {score: 0.000371, values: {sex: female, race: white, age_years: 40, total_cholesterol_mg_dl: 130, hdl_cholesterol_mg_dl: 100, systolic_bp_mmhg: 90}}
      - {score: 0.000135, values: {sex: female, race: black, age_years: 40, total_cholesterol_mg_dl: 130, hdl_cholesterol_mg_dl: 100, systolic_bp_mmhg: 90}}
      - {score: 0.000908, values: {sex: male, race: white, age_years: 40, total_cholesterol_mg_dl: 130, hdl_cholesterol_mg_dl: 100, systolic_bp_mmhg: 90}}
  - source: joyceho/cvdm output; CVrisk agrees to 4 decimals
    cases:
      - {score: 0.011742, values: {sex: male, race: black, age_years: 40, total_cholesterol_mg_dl: 130, hdl_cholesterol_mg_dl: 100, systolic_bp_mmhg: 90}}
      - {score: 0.855126, values: {sex: female, race: white, age_years: 79, total_cholesterol_mg_dl: 320, hdl_cholesterol_mg_dl: 20, systolic_bp_mmhg: 200}, present: [bp_treated, current_smoker, diabetes]}
      - {score: 0.740887, values: {sex: female, race: black, age_years: 79, total_cholesterol_mg_dl: 320, hdl_cholesterol_mg_dl: 20, systolic_bp_mmhg: 200}, present: [bp_treated, current_smoker, diabetes]}
      - {score: 0.965412, values: {sex: male, race: black, age_years: 79, total_cholesterol_mg_dl: 320, hdl_cholesterol_mg_dl: 20, systolic_bp_mmhg: 200}, present: [bp_treated, current_smoker, diabetes]}
      - {score: 0.175401, values: {sex: female, race: white, age_years: 62, total_cholesterol_mg_dl: 240, hdl_cholesterol_mg_dl: 42, systolic_bp_mmhg: 145}, present: [bp_treated, current_smoker]}
      - {score: 0.260268, values: {sex: female, race: black, age_years: 62, total_cholesterol_mg_dl: 240, hdl_cholesterol_mg_dl: 42, systolic_bp_mmhg: 145}, present: [bp_treated, current_smoker]}
      - {score: 0.317886, values: {sex: male, race: black, age_years: 62, total_cholesterol_mg_dl: 240, hdl_cholesterol_mg_dl: 42, systolic_bp_mmhg: 145}, present: [bp_treated, current_smoker]}
      - {score: 0.020522, values: {sex: female, race: asian, age_years: 55, total_cholesterol_mg_dl: 213, hdl_cholesterol_mg_dl: 50, systolic_bp_mmhg: 120}}
      - {score: 0.053844, values: {sex: male, race: hispanic, age_years: 55, total_cholesterol_mg_dl: 213, hdl_cholesterol_mg_dl: 50, systolic_bp_mmhg: 120}}
      - {score: 0.036128, values: {sex: female, race: black, age_years: 48, total_cholesterol_mg_dl: 180, hdl_cholesterol_mg_dl: 60, systolic_bp_mmhg: 135}, present: [diabetes]}
  - source: computed from the published points or coefficients; CVrisk agrees to 4 decimals
    cases:
      - {score: 0.927152, values: {sex: male, race: white, age_years: 79, total_cholesterol_mg_dl: 320, hdl_cholesterol_mg_dl: 20, systolic_bp_mmhg: 200}, present: [bp_treated, current_smoker, diabetes]}
      - {score: 0.271902, values: {sex: male, race: white, age_years: 62, total_cholesterol_mg_dl: 240, hdl_cholesterol_mg_dl: 42, systolic_bp_mmhg: 145}, present: [bp_treated, current_smoker]}
      - {score: 0.208496, values: {sex: male, race: white, age_years: 54, total_cholesterol_mg_dl: 170, hdl_cholesterol_mg_dl: 50, systolic_bp_mmhg: 157}, present: [current_smoker, diabetes]}
