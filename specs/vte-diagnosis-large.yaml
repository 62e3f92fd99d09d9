# Adds 20 diagnoses and 20 drug classes, chosen by SHAP inside each fold.
extends: vte-diagnosis-medium.yaml
name: vte-diagnosis-large
description: A first diagnosis of venous thromboembolism, with comorbidities, diagnoses and drugs.

variables:
  dx: {recency: condition, bands: [1y, 5y, 10y], lag: 30d, by_code: 1580, prefix: 3}
  rx: {recency: drug, bands: [1y, 5y, 10y], lag: 30d, by_code: 737, ancestor: ATC 4th}

features:
  include: [age, sex, ancestry, smoker, drinker, "lab_*", "stays_*", "operations_*", "first_had_*", "last_had_*tumor*", "last_had_metastatic*", last_had_lymphoma, last_had_weight_loss, "last_had_fluid*", "dx_*", "rx_*"]

preprocessing:
  select:
    - {from: ["dx_*"], top: 20}
    - {from: ["rx_*"], top: 20}
