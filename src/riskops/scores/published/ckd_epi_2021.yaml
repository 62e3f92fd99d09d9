title: CKD-EPI 2021 eGFR
predicts: Glomerular filtration rate in adults, in mL/min/1.73 m²
gives: value
citation: Inker LA et al., N Engl J Med 2021;385:1737–49
verified: Two implementations
inputs:
  sex: {levels: [female, male]}
  age_years: {unit: years, range: [18, 120], completed: true}
  creatinine_mg_dl: {unit: mg/dL, range: [0.1, 25]}
terms:
  ratio: creatinine_mg_dl / if(sex = 'female', 0.7, 0.9)
formula: >-
  142 * pow(least(ratio, 1), if(sex = 'female', -0.241, -0.302)) * pow(greatest(ratio, 1), -1.2)
  * pow(0.9938, age_years) * if(sex = 'female', 1.012, 1)
