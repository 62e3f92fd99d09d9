# After "Prediction of Venous Thromboembolism in Diverse Populations Using Machine Learning and
# Structured Electronic Health Records". The design is case-control, so a version can be approved
# only after `riskops recalibrate MODEL --prevalence P`, and its thresholds must then be revisited.
# To run on made-up records, first, in this file's folder:
#   riskops synth --site all --patients 60000 --out records
# For your own OMOP database, settle the lines marked CHECK, whose codes or values the paper does
# not give, and add `--data FOLDER_OR_URL`.
extends: parts/common.yaml
name: vte-diagnosis-small
description: A first diagnosis of venous thromboembolism, from demographics, labs and recent care.

data:
  omop: records/a

concepts:
  dvt:                                     # CHECK: the ICD-9 codes, and those left out as superficial
    codes: [ICD10CM/I80*, ICD10CM/I81*, ICD10CM/I82*, ICD10CM/O22.3*, ICD10CM/O87.1*, ICD9CM/451*, ICD9CM/452, ICD9CM/453*]
    except: &superficial [ICD10CM/I80.0*, ICD10CM/I82.61*, ICD10CM/I82.71*, ICD10CM/I82.81*, ICD9CM/451.0, ICD9CM/451.82, ICD9CM/453.6]
  pe: [ICD10CM/I26*, ICD9CM/415.1*]
  superficial: *superficial
  vte_history: [ICD10CM/Z86.71*, ICD10CM/I87.0*, ICD9CM/V12.51, ICD9CM/V12.55, ICD9CM/459.1*]   # CHECK
  recurrent_vte:                           # CHECK: a code 90 days after another may be the same clot
    codes: [ICD10CM/I80*, ICD10CM/I81*, ICD10CM/I82*, ICD10CM/I26*, ICD9CM/451*, ICD9CM/452, ICD9CM/453*, ICD9CM/415.1*]
    except: *superficial
    followed_by: {event: [dvt, pe], after: 90d, within: 100y}
  alcohol: [ICD10CM/F10*, ICD9CM/303*, ICD9CM/305.0*]                       # CHECK
  anticoagulant: {descendants_of: [ATC/B01AA, ATC/B01AB, ATC/B01AE, ATC/B01AF]}   # CHECK
  neoplasm: [ICD10CM/C*, ICD10CM/D0*, ICD10CM/D1*, ICD10CM/D2*, ICD10CM/D3*, ICD10CM/D4*, ICD9CM/14*, ICD9CM/15*, ICD9CM/16*, ICD9CM/17*, ICD9CM/18*, ICD9CM/19*, ICD9CM/20*, ICD9CM/21*, ICD9CM/22*, ICD9CM/23*]
  thrombophilia: [ICD10CM/D68.5*, ICD10CM/D68.6*, ICD9CM/289.81]             # CHECK, and the next four
  organ_failure: [ICD10CM/I50*, ICD10CM/J96*, ICD9CM/428*, ICD9CM/518.8*]
  infarct: [ICD10CM/I21*, ICD10CM/I63*, ICD9CM/410*, ICD9CM/434*]
  inflammation: [ICD10CM/A4*, ICD10CM/J1*, ICD10CM/M05*, ICD10CM/M06*, ICD10CM/M32*, ICD9CM/038*, ICD9CM/486, ICD9CM/714*]
  hormone: {descendants_of: [ATC/G03AA, ATC/G03AB, ATC/G03C, ATC/G03F, ATC/G03XC, ATC/L02BA]}

variables:
  lab: {last: lab, within: 3y, lag: 30d}
  labs_missing: {missing_share: ["lab_*"]}
  biobank_labs_missing: {missing_share: [lab_systolic, lab_diastolic, lab_heart_rate, lab_bmi, lab_cholesterol, lab_hdl, lab_creatinine, lab_glucose, lab_hemoglobin, lab_white_cells, lab_platelets]}
  stays: {count: stay, within: [7d, 30d, 90d, 365d]}
  operations: {count: operation, within: [7d, 30d, 90d, 365d]}
  smoking_status: {last: smoking, lag: 30d}
  smoker: smoking_status = 1
  drinker: {any: alcohol, lag: 30d}
  had_vte: {any: [dvt, pe]}
  had_superficial: {any: superficial}
  had_vte_history: {any: vte_history}
  recent_stay: {active: stay, within: 7d}
  recent_operation: {any: operation, within: 7d}
  recent_emergency: {any: emergency, within: 7d}
  anticoagulated: {any: anticoagulant, within: 1y, lag: 30d}
  cancer: {any: [elixhauser.solid_tumor_without_metastasis, elixhauser.metastatic_cancer, elixhauser.lymphoma]}
  ancestry: CASE WHEN ethnicity ILIKE 'hispanic%' THEN 'Hispanic' ELSE race END
  cancer_diagnosis_past_year: {any: neoplasm, within: 1y}                  # from here on, Padua's items
  thrombophilia: {any: thrombophilia}
  recent_surgery: {any: operation, within: 30d}
  heart_or_respiratory_failure: {any: organ_failure, within: 1y}
  acute_mi_or_ischemic_stroke: {any: infarct, within: 30d}
  acute_infection_or_rheumatologic_disorder: {any: inflammation, within: 30d}
  hormonal_treatment_past_year: {any: hormone, within: 1y}

cohort:
  index: {event: visit, pick: last, offset: -1d, cases: {offset: -1d}}     # counted from the cutoff date
  include:
    adult: age >= 18
    at most a fifth of labs missing: labs_missing <= 0.2
  exclude:
    earlier thromboembolism: had_vte
    earlier superficial thrombosis: had_superficial
    history without a diagnosis: had_vte_history
  development_only:
    since 2000: index_time >= DATE '2000-01-01'

outcome:
  event: [dvt, pe]
  window: 1d
  incomplete_follow_up: negative           # a control is anyone who was never diagnosed

accept:
  incomplete_follow_up: As in the paper, a control is anyone who was never diagnosed.

features: [age, sex, ancestry, smoker, drinker, "lab_*", "stays_*", "operations_*"]

preprocessing:
  impute: iterative

algorithm: lightgbm

baseline:
  score: padua_modified
  inputs: {age_years: age, bmi_kg_m2: lab_bmi}

validation:
  outer: 10
  inner: 10
  metric: log_loss
  external:
    biobank:                               # lacks ten labs
      omop: records/c
      match_on: [recent_operation]
      cohort:
        include:
          adult: age >= 18
          at most a fifth of labs missing: biobank_labs_missing <= 0.2
    second_hospital:
      omop: records/b

thresholds:
  rule_out: {below: 0.025}
  alert: 0.2
  rule_out_only_if_recent_stay: {below: 0.25}       # these four mean something only in their subgroup
  alert_if_recent_stay: 0.5
  rule_out_only_if_recent_operation: {below: 0.3}
  alert_if_recent_operation: 0.6

subgroups:
  - recent_stay
  - recent_operation
  - recent_emergency
  - ancestry
  - anticoagulated
  - cancer
  - age_group: CASE WHEN age < 40 THEN 'under 40' WHEN age < 80 THEN '40 to 79' ELSE '80 or over' END

analyses:
  risk_groups: 5
  adjust_for: [age, sex, ancestry]
  other_outcomes:
    mortality: {event: death, window: 10y, type: time_to_event}
    recurrence: {event: recurrent_vte, window: 10y, type: time_to_event}
