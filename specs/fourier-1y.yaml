# The same cohort with a one-year window, for the one-year ROC curve and calibration error.
extends: fourier.yaml
name: fourier-1y
description: Cardiovascular death, heart attack or stroke in one year, in known arterial disease.

outcome:
  window: 1y
