# The same cohort with a one-year window, for a model that is fitted to the first year alone.
extends: fourier.yaml
name: fourier-1y
description: Cardiovascular death, heart attack or stroke in one year, in known arterial disease.

outcome:
  window: 1y
  horizons: []
