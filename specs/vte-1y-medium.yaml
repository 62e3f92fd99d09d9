# Adds the Elixhauser comorbidities: 4 within a year, 3 within five, 2 within ten, 1 before, 0 never.
extends: vte-1y-small.yaml
name: vte-1y-medium
description: A first venous thromboembolism in a year's time, with comorbidities.

variables:
  first_had: {recency: elixhauser, bands: [1y, 5y, 10y], from: first}
  last_had: {recency: elixhauser, bands: [1y, 5y, 10y]}

features:
  include: [age, sex, ancestry, smoker, drinker, "lab_*", "first_had_*", "last_had_*tumor*", "last_had_metastatic*", last_had_lymphoma, last_had_weight_loss, "last_had_fluid*"]
  except: ["first_had_*tumor*", "first_had_metastatic*", first_had_lymphoma, first_had_weight_loss, "first_had_fluid*"]
