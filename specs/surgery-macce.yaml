# The second outcome. NSQIP's risk is of death alone, so here it only ranks.
extends: surgery-death.yaml
name: surgery-macce
description: Death or a major cardiac or cerebrovascular event within 30 days of an operation.

concepts:
  cardiac_event: [ICD10CM/I21*, ICD10CM/I20.0, ICD10CM/R57.0, ICD10CM/I50.21, ICD10CM/I50.23, ICD10CM/I50.31, ICD10CM/I50.33, ICD10CM/I50.41, ICD10CM/I50.43, ICD9CM/410.*1, ICD9CM/411.1, ICD9CM/785.51, ICD9CM/428.21, ICD9CM/428.23, ICD9CM/428.31, ICD9CM/428.33, ICD9CM/428.41, ICD9CM/428.43]   # CHECK
  stroke: [ICD10CM/I60*, ICD10CM/I61*, ICD10CM/I63*, ICD9CM/430, ICD9CM/431, ICD9CM/433.*1, ICD9CM/434.*1]   # CHECK

outcome:
  event: [death, cardiac_event, stroke]

baseline:
  - {name: NSQIP, points: nsqip_percent}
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
