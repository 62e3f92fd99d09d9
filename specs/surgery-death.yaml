# After "Development and Validation of a Machine Learning Model to Identify Patients Before Surgery
# at High Risk for Postoperative Adverse Events".
# To run on made-up records, first, in this file's folder:
#   riskops synth --site all --patients 60000 --out records
# For your own OMOP database, settle the lines marked CHECK, whose codes or values the paper does
# not give, and add `--data FOLDER_OR_URL`.
extends: parts/common.yaml
name: surgery-death
description: Death within 30 days of an operation, predicted the day before it.

data:
  omop: records/a

concepts:
  listing: [SNOMED/183976008]              # CHECK: the theatre list, on the eve, with the CPT code as its text
  asa: [LOINC/97816-3]                     # CHECK
  nsqip: [Local/NSQIP]                     # CHECK: the calculator's risk of death, in percent
  office_diagnosis: {domain: condition, where: setting = 'outpatient'}
  ischemia: [ICD10CM/I20*, ICD10CM/I21*, ICD10CM/I25*, ICD9CM/410*, ICD9CM/411*, ICD9CM/412, ICD9CM/413*, ICD9CM/414*]   # CHECK these three
  cerebrovascular: [ICD10CM/I63*, ICD10CM/G45*, ICD10CM/Z86.73, ICD9CM/433.*1, ICD9CM/434*, ICD9CM/435*, ICD9CM/V12.54]
  insulin: {descendants_of: [ATC/A10A]}

variables:
  planned: {last: listing, field: text, within: 1d}
  dx: {any: office_diagnosis, within: 60d, by_code: 1000}
  px: {any: procedure, within: 1y, by_code: 1000}
  rx: {any: drug, within: 180d, by_code: 778, ancestor: ATC 4th}
  seen: {any: specialist, within: 60d, by_code: 72}
  has: {any: elixhauser}
  lab: {last: lab}
  last_stay_days: {last: stay}
  days_since_stay: {days_since: stay}
  had_office_visit: {any: clinic}
  asa_class: {last: asa, within: 30d}                                      # from here on, the scores' items
  nsqip_percent: {last: nsqip, within: 1d}
  ischemic_heart_disease: {any: ischemia}
  cerebrovascular_disease: {any: cerebrovascular}
  insulin_treatment: {active: insulin}
  cpt: TRY_CAST(split_part(planned, '/', -1) AS INTEGER)
  operation_kind: >-                       # CHECK: Gupta's score does not apply to an operation not listed here
    CASE WHEN cpt BETWEEN 23000 AND 29999 THEN 'orthopedic'
    WHEN cpt BETWEEN 32035 AND 32999 THEN 'thoracic'
    WHEN cpt BETWEEN 33016 AND 33799 THEN 'cardiac'
    WHEN cpt BETWEEN 44005 AND 44799 THEN 'intestinal'
    WHEN cpt BETWEEN 47562 AND 47620 THEN 'gallbladder_appendix_adrenal_spleen' END
  high_risk_operation: >-                  # CHECK: in the chest or the peritoneum, or on the aorta; else unknown
    CASE WHEN cpt BETWEEN 32035 AND 33999 OR cpt BETWEEN 34701 AND 34848 OR cpt BETWEEN 35081 AND 35103
    OR cpt BETWEEN 43500 AND 44979 OR cpt BETWEEN 47010 AND 48999 THEN true
    WHEN cpt BETWEEN 10004 AND 31899 OR cpt BETWEEN 65091 AND 69990 THEN false END

cohort:
  index: {event: listing, pick: every}
  include:
    an earlier office visit: had_office_visit
  development_only:
    study period: index_time >= DATE '2012-12-01'

outcome:
  event: death
  window: 31d                              # the day of the operation, and 30 more

features: [age, sex, race, planned, "dx_*", "px_*", "rx_*", "seen_*", "has_*", "lab_*", last_stay_days, days_since_stay]

algorithm:
  name: lightgbm
  search:
    max_depth: {low: 2, high: 12}
    learning_rate: {low: 0.02, high: 0.2, log: true}
    reg_alpha: {low: 0.001, high: 10, log: true}

baseline:
  - {name: NSQIP, risk: nsqip_percent / 100}
  - score: rcri
    inputs:
      high_risk_surgery: high_risk_operation
      heart_failure: has_congestive_heart_failure
      creatinine_mg_dl: lab_creatinine
  - score: gupta_mica
    inputs:
      age_years: age
      functional_status: "'independent'"   # CHECK: seldom recorded
      creatinine_mg_dl: lab_creatinine
      procedure: operation_kind

validation:
  outer: 5
  inner: 5
  metric: auroc
  holdout: {after: 2019-06-01}

thresholds:
  high_risk: 0.05
  top_tenth: {top: 0.1}

subgroups: [sex, race]

monitoring:
  every: 7d
