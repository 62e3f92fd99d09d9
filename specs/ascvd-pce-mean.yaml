# Mean imputation, on the same folds and holdout as the iterative.
extends: ascvd-pce.yaml
name: ascvd-pce-mean

preprocessing:
  impute: mean
