# Only the routine clinical variables that the paper lists.
extends: fourier.yaml
name: fourier-routine

features: [age, sex, current_smoker, lab_cholesterol, lab_creatinine, lab_ejection_fraction, lab_glucose, lab_hdl, lab_hemoglobin, lab_hba1c, lab_ldl, had_cabg, had_mi, had_pad, had_stroke, had_atrial_fibrillation, had_diabetes, had_hypertension, had_stent, "takes_*"]

validation:
  learning_curves: {variables: [4, 10]}
