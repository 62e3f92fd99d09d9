# Real data: elective general surgery at the Cleveland Clinic (Sessler et al., Anesth Analg
# 2011;113:1423). Get "Surgery Timing" from the TSHS Resources Portal as CSV, and add `--data FILE`.
name: elective-surgery
description: Death within 30 days of elective general surgery, from what is known before it.

data:
  table: data/surgery_timing.csv
  categorical: [race]
  # The rates are worked out from these rows' outcomes, and the indices from the stay's bill.
  future: [mort30, complication, ccsMort30Rate, ccsComplicationRate, mortality_rsi, complication_rsi]

outcome:
  event: mort30 = 1
  window: 30d

features: [age, gender, race, bmi, asa_status, ahrq_ccs, "baseline_*"]

algorithm: [linear, lightgbm]

baseline:
  - {name: ASA class, points: asa_status}
  - {name: Charlson index, points: baseline_charlson}

thresholds:
  high_risk: 0.05
  top_tenth: {top: 0.1}

subgroups: [gender]
