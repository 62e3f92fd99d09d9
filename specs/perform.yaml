# After "Development and Performance of the Pulmonary Embolism Result Forecast Model (PERFORM) for
# Computed Tomography Clinical Decision Support".
# To run on made-up records, first, in this file's folder:
#   riskops synth --site all --patients 60000 --out records
# For your own OMOP database, settle the lines marked CHECK, whose codes or values the paper does
# not give, and add `--data FOLDER_OR_URL`.
extends: parts/common.yaml
name: perform
description: Whether tomorrow's CT angiogram will show an acute pulmonary embolism.

data:
  omop: records/a

concepts:
  scan: [CPT4/71275]                                                       # CHECK
  report: [LOINC/19005-8]                                                  # CHECK: a labelled report, of either result
  embolism_seen: {codes: [LOINC/19005-8], where: text = 'Pulmonary embolism'}   # CHECK: the scan's result
  diagnosis: {domain: condition, known: visit_end}                         # none from the current encounter
  oxygen: [LOINC/59408-5, LOINC/2708-6]                                    # CHECK, and all below
  d_dimer: {codes: [LOINC/48065-7], bounded: limit}
  chronic_embolism: [ICD10CM/I27.82, ICD9CM/416.2]
  vte: {codes: [ICD10CM/I26*, ICD10CM/I82.4*, ICD10CM/Z86.71*, ICD9CM/415.1*, ICD9CM/453.4*, ICD9CM/V12.51, ICD9CM/V12.55], known: visit_end}
  malignancy: [ICD10CM/C*, ICD9CM/14*, ICD9CM/15*, ICD9CM/16*, ICD9CM/17*, ICD9CM/18*, ICD9CM/19*, ICD9CM/20*]
  hemoptysis: [ICD10CM/R04.2, ICD9CM/786.3*]
  leg_swelling: [ICD10CM/R22.4*, ICD10CM/M79.89, ICD9CM/729.81]
  leg_pain: [ICD10CM/M79.604, ICD10CM/M79.605, ICD10CM/M79.606, ICD10CM/M79.65*, ICD10CM/M79.66*, ICD9CM/729.5]
  bedridden: [ICD10CM/Z74.01, ICD9CM/V49.84]
  fracture: [ICD10CM/S72*, ICD10CM/S82*, ICD9CM/82*]
  estrogen: {descendants_of: [ATC/G03AA, ATC/G03AB, ATC/G03C, ATC/G03F]}

variables:
  dx: {count: diagnosis, within: 1y, by_code: 1000, prefix: 3}
  rx: {count: drug, within: 1y, by_code: 1000, ancestor: ATC 4th}
  lab: {last: lab, within: 1y}
  lab_oxygen: {last: oxygen, within: 1y}
  lab_d_dimer: {last: d_dimer, within: 1y}
  change: {change: lab, within: 1y}
  change_oxygen: {change: oxygen, within: 1y}
  admitted: {active: stay}
  chronic_embolism: {any: chronic_embolism}
  previous_dvt_or_pe: {any: vte}                                           # from here on, the scores' items
  malignancy: {any: malignancy, within: 183d}
  hemoptysis: {any: hemoptysis, within: 30d}
  unilateral_leg_swelling: {any: leg_swelling, within: 30d}
  unilateral_lower_limb_pain: {any: leg_pain, within: 30d}
  immobilization_or_recent_surgery: {any: [bedridden, operation], within: 4w}
  recent_surgery_or_trauma: {any: [operation, fracture], within: 4w}
  estrogen_use: {active: estrogen}

cohort:
  index: {event: scan, pick: every, offset: -1d}
  include:
    adult: age >= 18
  exclude:
    chronic embolism: chronic_embolism

outcome:
  event: embolism_seen
  reported_by: report                      # a scan that nobody labelled is not a negative
  window: 4d                               # from the eve, so three days for the report
  incomplete_follow_up: negative           # the result is known with the scan

accept:
  incomplete_follow_up: A scan's result is known with the scan, so later follow-up adds nothing.

features: [age, sex, race, ethnicity, "dx_*", "rx_*", "lab_*", "change_*"]

preprocessing:
  class_weight: balanced                   # if your labelled scans are a balanced sample, set `prevalence`

algorithm:
  - {name: linear, label: elastic net}
  - {name: mlp, label: network}

baseline:
  - score: wells_pe
    inputs:
      heart_rate_bpm: lab_heart_rate
      clinical_signs_of_dvt: unilateral_leg_swelling
      pe_most_likely_diagnosis: "false"    # CHECK: a judgement, which records do not hold
  - score: perc
    inputs: {age_years: age, heart_rate_bpm: lab_heart_rate, spo2_room_air_percent: lab_oxygen}
  - score: revised_geneva
    inputs:
      age_years: age
      heart_rate_bpm: lab_heart_rate
      surgery_or_fracture_past_month: recent_surgery_or_trauma
      active_malignancy: malignancy
      deep_vein_tenderness_and_unilateral_edema: unilateral_leg_swelling AND unilateral_lower_limb_pain

validation:
  outer: 10
  inner: 10
  metric: auroc
  holdout: {share: 0.1}
  external:
    second_hospital:
      omop: records/b

thresholds:
  avoid_scan: {below: 0.2, set_at_prevalence: 0.5}    # the paper's cut-off, moved from its balanced scale

gates:
  ruling out misses few emboli: thresholds.avoid_scan.sensitivity.estimate >= 0.95

subgroups:
  - outpatient: NOT admitted
