# After "Can machine learning bring cardiovascular risk assessment to the next level? A
# methodological study using FOURIER trial data". The trial's entry criteria are applied to records.
# To run on made-up records, first, in this file's folder:
#   riskops synth --site all --patients 60000 --out records
# For your own OMOP database, settle the lines marked CHECK, whose codes or values the paper does
# not give, and add `--data FOLDER_OR_URL`.
extends: parts/common.yaml
name: fourier
description: Cardiovascular death, heart attack or stroke in three years, in known arterial disease.

data:
  omop: records/a

concepts:                                  # CHECK all: the trial had case report forms, not codes
  heart_attack: {codes: [ICD10CM/I21*, ICD10CM/I22*, ICD9CM/410*], where: setting = 'inpatient'}
  stroke: {codes: [ICD10CM/I60*, ICD10CM/I61*, ICD10CM/I63*, ICD9CM/430, ICD9CM/431, ICD9CM/433.*1, ICD9CM/434*], where: setting = 'inpatient'}
  cardiovascular_death:
    codes: [ICD10CM/I2*, ICD10CM/I46*, ICD10CM/I50*, ICD10CM/I6*, ICD9CM/41*, ICD9CM/427.5, ICD9CM/428*, ICD9CM/43*]
    where: setting = 'inpatient'
    followed_by: {event: death, within: 30d}
  history:
    members:
      mi: [ICD10CM/I21*, ICD10CM/I22*, ICD10CM/I25.2, ICD9CM/410*, ICD9CM/412]
      stroke: [ICD10CM/I63*, ICD10CM/I69.3*, ICD10CM/Z86.73, ICD9CM/433.*1, ICD9CM/434*, ICD9CM/V12.54]
      pad: [ICD10CM/I70.2*, ICD10CM/I73.9, ICD9CM/440.2*, ICD9CM/443.9]
      coronary: [ICD10CM/I25*, ICD9CM/414*]
      aneurysm: [ICD10CM/I71.3*, ICD10CM/I71.4*, ICD9CM/441.3, ICD9CM/441.4]
      cabg: [CPT4/3351*, CPT4/3353*, ICD10CM/Z95.1, ICD9CM/V45.81]
      stent: [CPT4/92928, CPT4/92933, ICD10CM/Z95.5, ICD9CM/V45.82]
      heart_failure: [ICD10CM/I50*, ICD9CM/428*]
      atrial_fibrillation: [ICD10CM/I48*, ICD9CM/427.31]
      diabetes: [ICD10CM/E11*, ICD9CM/250*]
      hypertension: [ICD10CM/I10, ICD10CM/I11*, ICD10CM/I12*, ICD10CM/I13*, ICD9CM/401*, ICD9CM/402*, ICD9CM/403*, ICD9CM/404*]
  treatment:
    members:
      ace_inhibitor: {descendants_of: [ATC/C09A]}
      aspirin: {descendants_of: [RxNorm/1191]}
      beta_blocker: {descendants_of: [ATC/C07]}
      clopidogrel: {descendants_of: [RxNorm/32968]}
      enoxaparin: {descendants_of: [RxNorm/67108]}
      heparin: {descendants_of: [RxNorm/5224]}
      statin: {descendants_of: [ATC/C10AA]}
  crp: {codes: [LOINC/30522-7, LOINC/1988-5], unit: mg/L, convert: {mg/dL: 10}, bounded: limit}
  ejection_fraction: [LOINC/10230-1]

variables:
  had: {any: history}
  takes: {active: treatment, within: 30d}
  lab: {last: lab, within: 5y}
  lab_crp: {last: crp, within: 5y}
  lab_ejection_fraction: {last: ejection_fraction, within: 5y}
  egfr: {score: ckd_epi_2021, inputs: {age_years: age, creatinine_mg_dl: lab_creatinine}}
  has: {any: elixhauser}
  dx: {any: condition, by_code: 200, prefix: 3}
  rx: {any: drug, within: 1y, by_code: 150, ancestor: ATC 4th}
  smoking_status: {last: smoking}
  current_smoker: smoking_status = 1
  days_since_event: {days_since: [heart_attack, stroke]}
  days_with_disease: {days_since_first: [history.mi, history.stroke, history.pad, history.coronary]}
  heart_failure: had_heart_failure                                         # from here on, the scores' items
  diabetes: had_diabetes
  peripheral_artery_disease: had_pad
  coronary_artery_disease: had_mi OR had_coronary
  age_years: age
  total_cholesterol_mmol_l: lab_cholesterol / 38.67
  systolic_bp_mmhg: lab_systolic
  egfr_ml_min_1_73m2: egfr

cohort:
  index: {event: clinic, pick: first_eligible}
  include:
    aged 40 to 85: age >= 40 AND age < 86
    heart attack, stroke or peripheral disease: had_mi OR had_stroke OR had_pad
    on a statin: takes_statin
    LDL 70 or non-HDL 100 mg/dL: lab_ldl >= 70 OR lab_cholesterol - lab_hdl >= 100

outcome:
  type: time_to_event
  event: [heart_attack, stroke, cardiovascular_death]
  window: 3y
  horizons: [1y]
  competing: none                          # as in the paper, other deaths end follow-up

features: [age, sex, race, current_smoker, egfr, "days_*", "had_*", "takes_*", "lab_*", "has_*", "dx_*", "rx_*"]

algorithm:
  - {name: linear, label: Cox elastic net}
  - {name: mlp, label: network}
  - {name: random_forest, label: forest}
  - {name: xgboost, label: boosting}

baseline:
  - score: trs2p_expanded
    inputs: {hypertension: had_hypertension, prior_stroke: had_stroke, prior_cabg: had_cabg, prior_mi: had_mi}
  - score: smart
    inputs:
      cerebrovascular_disease: had_stroke
      abdominal_aortic_aneurysm: had_aneurysm
      years_since_first_vascular_diagnosis: days_with_disease / 365.25
      hdl_cholesterol_mmol_l: lab_hdl / 38.67
      hs_crp_mg_l: lab_crp
  - score: reach
    inputs:
      bmi_kg_m2: lab_bmi
      vascular_beds_count: if(coronary_artery_disease, 1, 0) + if(had_stroke, 1, 0) + if(had_pad, 1, 0)
      cv_event_past_year: coalesce(days_since_event <= 365, false)
      atrial_fibrillation: had_atrial_fibrillation
      statin: takes_statin
      aspirin: takes_aspirin
      region: "'other'"                    # CHECK
  - score: score_2003
    inputs: {region: "'low'"}              # CHECK

validation:
  repeats: 10
  outer: 5
  inner: 5
  metric: auroc
  holdout: {share: 0.3}
  learning_curves:
    patients: [0.1, 0.25, 0.5, 0.75]
    variables: [4, 10, 25, 50]

analyses:
  risk_groups: 3
