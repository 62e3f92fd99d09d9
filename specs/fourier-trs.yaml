# Only the ten variables of the expanded TRS 2°P, with age and eGFR as numbers.
extends: fourier.yaml
name: fourier-trs

features: [age, egfr, current_smoker, had_diabetes, had_hypertension, had_pad, had_stroke, had_cabg, had_heart_failure, had_mi]

validation:
  learning_curves: {variables: [4]}
