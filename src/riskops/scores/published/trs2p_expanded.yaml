extends: trs2p
title: Expanded TRS 2°P
predicts: Cardiovascular death, heart attack or ischemic stroke in stable atherosclerotic disease
citation: Bergmark BA et al., Diabetes Care 2018;41:577
verified: A paper's description only; the tenth item's weight of one point is inferred
inputs:
  prior_mi: A heart attack, ever
formula: nine_items + prior_mi
