title: CHA₂DS₂-VASc
predicts: Stroke and thromboembolism in atrial fibrillation
gives: points
citation: Lip GYH et al., Chest 2010, doi:10.1378/chest.09-1584
verified: Three implementations
inputs:
  age_years: {unit: years, range: [18, 120], completed: true}
  sex: {levels: [female, male]}
  heart_failure: Or left ventricular dysfunction
  hypertension: Present
  diabetes: Present
  stroke_tia_or_thromboembolism: Ever
  vascular_disease: Past heart attack, peripheral artery disease or aortic plaque
formula: >-
  CASE WHEN age_years >= 75 THEN 2 WHEN age_years >= 65 THEN 1 ELSE 0 END + if(sex = 'female', 1, 0)
  + heart_failure + hypertension + diabetes + 2 * stroke_tia_or_thromboembolism + vascular_disease
