name: demo-readmission
description: Readmission within 30 days of leaving hospital alive, on made-up records.

data:
  omop: records

concepts:
  stay: [Visit/IP]
  discharge: {codes: [Visit/IP], where: text <> 'Died'}
  lab:
    members:
      creatinine: {codes: [LOINC/2160-0], unit: mg/dL}
      albumin: {codes: [LOINC/1751-7], unit: g/dL}
      hemoglobin: {codes: [LOINC/718-7], unit: g/dL}

variables:
  admissions: {count: stay, within: 1y}
  stay_days: {days_since: stay}
  lab: {last: lab, within: 1y}
  has: {any: charlson}

cohort:
  index: {event: discharge, at: end, pick: every}
  include:
    adult: age >= 18

outcome:
  event: stay
  window: 30d

features: [age, sex, admissions, stay_days, lab_*, has_*]

algorithm: linear

validation: {outer: 5, inner: 3, trials: 5}

baseline:
  name: admissions in the past year
  points: admissions

thresholds:
  follow_up_call: {top: 0.1}

subgroups: [sex]

gates:
  beats the baseline: difference.auroc.lower > 0
