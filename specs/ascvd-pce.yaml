# After "Machine learning and atherosclerotic cardiovascular disease risk prediction in a
# multi-ethnic population".
# To run on made-up records, first, in this file's folder:
#   riskops synth --site all --patients 60000 --out records
# For your own OMOP database, settle the lines marked CHECK, whose codes or values the paper does
# not give, and add `--data FOLDER_OR_URL`.
extends: parts/common.yaml
name: ascvd-pce
description: Heart attack, stroke or coronary death in five years, from the equations' variables.

data:
  omop: records/a

concepts:
  heart_attack: [ICD9CM/410*, ICD10CM/I21*, ICD10CM/I22*, ICD10CM/I23.3, ICD10CM/I24.0, ICD10CM/I24.9, ICD10CM/I25.9, ICD10CM/I51.3]
  # The paper's list, with two changes. I60 to I62 are added, since 430 to 432 are in it. Z86.73 and
  # I69.30 tell of an earlier stroke, so they exclude a patient and are no outcome.
  stroke: [ICD9CM/430*, ICD9CM/431*, ICD9CM/432*, ICD9CM/433.*1, ICD9CM/434.*1, ICD9CM/436*, ICD10CM/G46*, ICD10CM/I60*, ICD10CM/I61*, ICD10CM/I62*, ICD10CM/I63*, ICD10CM/I67.85*, ICD10CM/I77.89, ICD10CM/P91.0]
  coronary_death:
    codes: &coronary [ICD9CM/411*, ICD9CM/413*, ICD9CM/414*, ICD10CM/I20*, ICD10CM/I23.7, ICD10CM/I24*, ICD10CM/I25*, ICD10CM/T82.85*]
    followed_by: {event: death, within: 1y}
  coronary_disease: *coronary
  other_disease: [ICD9CM/427.31, ICD9CM/428*, ICD9CM/433*, ICD9CM/434*, ICD10CM/I48*, ICD10CM/I50*, ICD10CM/I65*, ICD10CM/I66*, ICD10CM/I69.3*, ICD10CM/Z86.73, ICD9CM/V12.54]   # CHECK: the ICD-10 codes
  diabetes: [ICD9CM/250*, ICD10CM/E11*, ICD10CM/Z79.4, ICD10CM/Z79.84]
  diabetes_drug: {descendants_of: [ATC/A10]}                               # CHECK these three: the paper uses GPI
  statin: {descendants_of: [ATC/C10AA]}
  antihypertensive: {descendants_of: [ATC/C02, ATC/C03, ATC/C07, ATC/C08, ATC/C09]}

variables:
  since_first_visit: {days_since_first: clinic}
  since_visit: {days_since: clinic}
  since_first_cholesterol: {days_since_first: lab.cholesterol}
  earlier_disease: {any: [heart_attack, stroke, coronary_disease, other_disease]}
  had_statin: {any: statin}
  total_cholesterol_mg_dl: {last: lab.cholesterol}
  hdl_cholesterol_mg_dl: {last: lab.hdl}
  systolic_bp_mmhg: {last: lab.systolic}
  bp_treated: {active: antihypertensive}
  diabetes: {any: [diabetes, diabetes_drug]}
  smoking_status: {last: smoking}
  current_smoker: smoking_status = 1
  ancestry: CASE WHEN ethnicity ILIKE 'hispanic%' THEN 'Hispanic' ELSE race END

cohort:
  index: {event: [clinic, lab.cholesterol], pick: first_eligible}
  include:
    adult: age >= 18
    a year after the first visit: since_first_visit >= 365
    cholesterol measured: since_first_cholesterol >= 0
    at a visit or the first cholesterol: since_visit = 0 OR since_first_cholesterol = 0
  exclude:
    cardiovascular disease: earlier_disease
    statin: had_statin
  development_only:
    study period: index_time >= DATE '2009-01-01' AND index_time < DATE '2019-01-01'

outcome:
  event: [heart_attack, stroke, coronary_death]
  window: 5y
  competing: none
  incomplete_follow_up: exclude_non_cases  # as in the paper; `weight` avoids its bias

accept:
  incomplete_follow_up: As in the paper, so that its figures can be compared. Use `weight` before treating patients.

features: [age, sex, ancestry, total_cholesterol_mg_dl, hdl_cholesterol_mg_dl, systolic_bp_mmhg, bp_treated, current_smoker, diabetes]

preprocessing:
  impute: iterative

algorithm:
  - {name: linear, label: ridge, params: {l1_ratio: 0}}
  - {name: linear, label: lasso, params: {l1_ratio: 1}}
  - random_forest
  - gradient_boosting
  - xgboost

baseline:
  score: pce_5y
  inputs:
    age_years: age
    race: >-                               # OMOP's "Black or African American", and the concepts beneath it
      CASE WHEN race ILIKE 'black%' OR lower(race) IN ('african american', 'african', 'bahamian', 'barbadian',
      'dominican', 'dominica islander', 'haitian', 'jamaican', 'tobagoan', 'trinidadian', 'west indian')
      THEN 'black' ELSE 'white' END

validation:
  outer: 5
  inner: 5
  metric: auroc
  holdout: {share: 0.2}

thresholds:
  top_5: {top: 0.05}
  top_10: {top: 0.1}
  top_25: {top: 0.25}

subgroups:
  - ancestry
  - aged_40_to_79: age >= 40 AND age < 80
