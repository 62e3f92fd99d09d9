title: Revised Cardiac Risk Index
predicts: Major cardiac complications of elective non-cardiac surgery
gives: points
citation: Lee TH et al., Circulation 1999;100:1043–9
verified: Three implementations and the paper's abstract
inputs:
  high_risk_surgery: Intraperitoneal, intrathoracic or suprainguinal vascular
  ischemic_heart_disease: Past infarction, a positive exercise test, angina, nitrates or Q waves
  heart_failure: Ever
  cerebrovascular_disease: Past stroke or transient ischemic attack
  insulin_treatment: Before surgery
  creatinine_mg_dl: {unit: mg/dL, range: [0.1, 25]}
formula: >-
  high_risk_surgery + ischemic_heart_disease + heart_failure + cerebrovascular_disease
  + insulin_treatment + if(creatinine_mg_dl > 2, 1, 0)
bands: {I: 0, II: 1, III: 2, IV: 3}
