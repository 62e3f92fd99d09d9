# The second outcome. NSQIP's risk is of death alone, so here it only ranks.
extends: surgery-death.yaml
name: surgery-macce
description: Death or a major cardiac or cerebrovascular event within 30 days of an operation.

concepts:
  cardiac_event: [ICD10CM/I21*, ICD10CM/I20.0, ICD10CM/R57.0, ICD10CM/I50.21, ICD10CM/I50.23, ICD10CM/I50.31, ICD10CM/I50.33, ICD10CM/I50.41, ICD10CM/I50.43]   # CHECK
  stroke: [ICD10CM/I60*, ICD10CM/I61*, ICD10CM/I63*]                       # CHECK

outcome:
  event: [death, cardiac_event, stroke]

baseline:
  - {name: NSQIP, points: nsqip_percent}
  - score: rcri
    inputs:
      high_risk_surgery: coalesce(operation_kind <> 'orthopedic', false)   # CHECK
      heart_failure: has_congestive_heart_failure
      creatinine_mg_dl: lab_creatinine
  - score: gupta_mica
    inputs:
      age_years: age
      functional_status: "'independent'"   # CHECK: seldom recorded
      creatinine_mg_dl: lab_creatinine
      procedure: operation_kind
