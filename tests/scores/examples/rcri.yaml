citation: Lee TH et al., Circulation 1999;100:1043–9
examples:
  - source: MedCalc-Bench-Verified output; vitaldb/medcalc agrees
    cases:
      - {score: 0, band: I, values: {creatinine_mg_dl: 1.0}}
      - {score: 0, band: I, values: {creatinine_mg_dl: 2.0}}
      - {score: 1, band: II, values: {creatinine_mg_dl: 2.01}}
      - {score: 1, band: II, values: {creatinine_mg_dl: 1.0}, present: [high_risk_surgery]}
      - {score: 1, band: II, values: {creatinine_mg_dl: 1.0}, present: [ischemic_heart_disease]}
      - {score: 1, band: II, values: {creatinine_mg_dl: 1.0}, present: [heart_failure]}
      - {score: 1, band: II, values: {creatinine_mg_dl: 1.0}, present: [cerebrovascular_disease]}
      - {score: 1, band: II, values: {creatinine_mg_dl: 1.0}, present: [insulin_treatment]}
      - {score: 2, band: III, values: {creatinine_mg_dl: 1.0}, present: [high_risk_surgery, ischemic_heart_disease]}
      - {score: 3, band: IV, values: {creatinine_mg_dl: 2.1}, present: [high_risk_surgery, ischemic_heart_disease]}
      - {score: 5, band: IV, values: {creatinine_mg_dl: 2.0}, present: [high_risk_surgery, ischemic_heart_disease, heart_failure, cerebrovascular_disease, insulin_treatment]}
      - {score: 6, band: IV, values: {creatinine_mg_dl: 3.5}, present: [high_risk_surgery, ischemic_heart_disease, heart_failure, cerebrovascular_disease, insulin_treatment]}
