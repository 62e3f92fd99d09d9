# Adds the Elixhauser comorbidities: 4 within a year, 3 within five, 2 within ten, 1 before, 0 never.
extends: vte-diagnosis-small.yaml
name: vte-diagnosis-medium
description: A first diagnosis of venous thromboembolism, with comorbidities.

variables:
  first_had: {recency: elixhauser, bands: [1y, 5y, 10y], from: first, lag: 30d}
  last_had: {recency: elixhauser, bands: [1y, 5y, 10y], lag: 30d}

features:
  include: [age, sex, ancestry, smoker, drinker, "lab_*", "stays_*", "operations_*", "first_had_*", "last_had_*tumor*", "last_had_metastatic*", last_had_lymphoma, last_had_weight_loss, "last_had_fluid*"]
  except: ["first_had_*tumor*", "first_had_metastatic*", first_had_lymphoma, first_had_weight_loss, "first_had_fluid*"]
