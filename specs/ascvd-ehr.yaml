# Adds the rest of the record, pruned by importance inside each fold. With `--data`, the folder
# needs a census.csv of `person_id` and columns named `census_*`.
extends: ascvd-pce.yaml
name: ascvd-ehr
description: Heart attack, stroke or coronary death in five years, from all of the record.

data:
  facts: {table: records/a/census.csv, subject: person_id}

concepts:
  family_history: [ICD10CM/Z80*, ICD10CM/Z81*, ICD10CM/Z82*, ICD10CM/Z83*, ICD10CM/Z84*, ICD9CM/V16*, ICD9CM/V17*, ICD9CM/V18*, ICD9CM/V19*]   # CHECK
  normal_result: {domain: measurement, where: NOT abnormal}
  abnormal_result: {domain: measurement, where: abnormal}

variables:
  ehr_dx: {any: condition, within: 1y, by_code: 283, prefix: 3}            # CHECK: for CCS, give `mapping: FILE`
  ehr_rx: {any: drug, within: 1y, by_code: 559, ancestor: ATC 4th}
  ehr_family: {any: family_history, by_code: 156}
  ehr_normal: {any: normal_result, within: 1y, by_code: 73}
  ehr_abnormal: {any: abnormal_result, within: 1y, by_code: 73}
  ehr_prescriptions: {count: drug, within: 1y}
  ehr_tests: {count: measurement, within: 1y}
  ehr_tests_abnormal: {count: abnormal_result, within: 1y}
  ehr_clinic_visits: {count: clinic, within: 1y}
  ehr_urgent_visits: {count: emergency, within: 1y}
  ehr_specialist_visits: {count: specialist, within: 1y}
  ehr_diastolic: {last: lab.diastolic}
  ehr_bmi: {last: lab.bmi}
  ehr_ldl: {last: lab.ldl}

features: [age, sex, ancestry, total_cholesterol_mg_dl, hdl_cholesterol_mg_dl, systolic_bp_mmhg, bp_treated, current_smoker, diabetes, "ehr_*", "census_*"]

preprocessing:
  select: {from: ["ehr_*", "census_*"], top: 50}                           # CHECK: how many stay
