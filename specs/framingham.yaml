# Real data: the Framingham Heart Study's teaching set (NHLBI), which is not for published findings.
# It is `framingham` in the R package riskCommunicator. Write it out, and add `--data FILE`:
#   write.csv(riskCommunicator::framingham, "framingham.csv", row.names = FALSE, na = "")
name: framingham
description: Heart attack, coronary death or stroke within ten years of the third examination.

data:
  table: data/framingham.csv
  subject: RANDID
  categorical: [educ]
  future: [DEATH, ANGINA, HOSPMI, MI_FCHD, ANYCHD, STROKE, CVD, HYPERTEN, TIMEAP, TIMEMI, TIMEMIFC, TIMECHD, TIMESTRK, TIMECVD, TIMEDTH, TIMEHYP]

variables:
  gender: if(SEX = 1, 'male', 'female')

cohort:
  include:
    third examination: PERIOD = 3          # the only one with HDL
  exclude:
    coronary disease or stroke: PREVCHD = 1 OR PREVSTRK = 1

outcome:
  type: time_to_event
  event: [MI_FCHD = 1, STROKE = 1]
  window: 10y
  follow_up:                               # the file counts days from the first examination
    time: coalesce(least(if(MI_FCHD = 1, TIMEMIFC, NULL), if(STROKE = 1, TIMESTRK, NULL)), least(TIMEMIFC, TIMESTRK)) - "TIME"
    unit: d
  competing: {event: DEATH = 1, time: TIMEDTH - "TIME"}

features: [AGE, gender, TOTCHOL, HDLC, SYSBP, DIABP, BPMEDS, CURSMOKE, CIGPDAY, DIABETES, GLUCOSE, BMI, HEARTRTE, educ]

algorithm: [linear, xgboost]

baseline:
  score: pce_10y
  inputs:
    sex: gender
    race: "'white'"
    age_years: AGE
    total_cholesterol_mg_dl: TOTCHOL
    hdl_cholesterol_mg_dl: HDLC
    systolic_bp_mmhg: SYSBP
    bp_treated: BPMEDS
    current_smoker: CURSMOKE

thresholds:
  treat: 0.075

subgroups: [gender]
