# The 25 most important variables by SHAP, chosen inside each fold.
extends: fourier.yaml
name: fourier-top25

preprocessing:
  select: {top: 25}

validation:
  learning_curves: {variables: [4, 10]}
