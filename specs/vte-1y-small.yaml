# The one-year model: the index is a year before the cutoff date, and recent care is no feature.
extends: vte-diagnosis-small.yaml
name: vte-1y-small
description: A first venous thromboembolism in a year's time, from demographics and labs.

variables:
  lab: {within: 2y, lag: null}
  smoking_status: {lag: null}
  drinker: {lag: null}
  anticoagulated: {lag: null}

cohort:
  index: {offset: -1y, cases: {offset: -1y}}

outcome:
  window: 1y

features: [age, sex, ancestry, smoker, drinker, "lab_*"]

thresholds:
  rule_out_only_if_recent_stay: null
  alert_if_recent_stay: null
  rule_out_only_if_recent_operation: null
  alert_if_recent_operation: null
