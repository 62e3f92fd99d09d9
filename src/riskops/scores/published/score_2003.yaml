title: SCORE (2003)
predicts: Cardiovascular death in people without cardiovascular disease
gives: risk
horizon: 10y
citation: Conroy RM et al., Eur Heart J 2003;24:987–1003
verified: One implementation and a reprinted table of coefficients; the ranges are those of the charts
inputs:
  sex: {levels: [female, male]}
  region: {levels: [low, high], means: The country's level of risk}
  age_years: {unit: years, range: [40, 65], completed: true}
  total_cholesterol_mmol_l: {unit: mmol/L, range: [4, 8]}
  systolic_bp_mmhg: {unit: mmHg, range: [120, 180]}
  current_smoker: Smokes now
terms:
  low: region = 'low'
  male: sex = 'male'
  coronary_alpha: if(low, if(male, -22.1, -29.8), if(male, -21.0, -28.7))
  coronary_p: if(low, if(male, 4.71, 6.36), if(male, 4.62, 6.23))
  other_alpha: if(low, if(male, -26.7, -31.0), if(male, -25.7, -30.0))
  other_p: if(low, if(male, 5.64, 6.62), if(male, 5.47, 6.42))
  cholesterol: total_cholesterol_mmol_l - 6
  pressure: systolic_bp_mmhg - 120
  coronary_hazard: >-
    (pow(age_years - 10, coronary_p) - pow(age_years - 20, coronary_p))
    * exp(coronary_alpha + 0.24 * cholesterol + 0.018 * pressure + 0.71 * current_smoker)
  other_hazard: >-
    (pow(age_years - 10, other_p) - pow(age_years - 20, other_p))
    * exp(other_alpha + 0.02 * cholesterol + 0.022 * pressure + 0.63 * current_smoker)
formula: 2 - exp(-coronary_hazard) - exp(-other_hazard)
