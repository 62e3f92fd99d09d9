name: demo-readmission
description: Readmission within 30 days, on made-up hospital stays.

data:
  table: stays.csv
  id: stay
  subject: patient

outcome:
  event: readmitted = 1
  window: 30d

features: [age, sex, ward, admissions, creatinine]

algorithm: lightgbm

baseline:
  name: admissions in the past year
  points: admissions

thresholds:
  follow_up_call: {top: 0.1}

subgroups: [sex]

gates:
  beats the baseline: difference.auroc.lower > 0
