# What made-up patients can have. The codes are real; every rate and effect is invented.
#
# `effects` are log ratios for each unit of a trait. The traits are `age` (decades over 60), `male`,
# `frailty` (never recorded), `smoker`, each chronic condition, and each lab (the patient's own
# level, in standard deviations). Codes without a vocabulary are ICD-10-CM.

sites:
  a: {}
  b: {age: 6, risk: 1.3, coding: 0.7, icd9_until: 2012, si_units: true}
  c: {age: -4, risk: 0.8, testing: 0.7, lacks: [albumin, alt, bilirubin, calcium, hba1c, ldl, potassium, sodium, triglycerides, urea]}

drugs:
  lisinopril: {code: RxNorm/29046, atc: C09AA03}
  losartan: {code: RxNorm/52175, atc: C09CA01}
  amlodipine: {code: RxNorm/17767, atc: C08CA01}
  hydrochlorothiazide: {code: RxNorm/5487, atc: C03AA03}
  furosemide: {code: RxNorm/4603, atc: C03CA01}
  metoprolol: {code: RxNorm/6918, atc: C07AB02}
  atorvastatin: {code: RxNorm/83367, atc: C10AA05}
  simvastatin: {code: RxNorm/36567, atc: C10AA01}
  metformin: {code: RxNorm/6809, atc: A10BA02}
  insulin glargine: {code: RxNorm/274783, atc: A10AE04}
  aspirin: {code: RxNorm/1191, atc: B01AC06}
  clopidogrel: {code: RxNorm/32968, atc: B01AC04}
  warfarin: {code: RxNorm/11289, atc: B01AA03}
  apixaban: {code: RxNorm/1364430, atc: B01AF02}
  enoxaparin: {code: RxNorm/67108, atc: B01AB05}
  albuterol: {code: RxNorm/435, atc: R03AC02}
  prednisone: {code: RxNorm/8640, atc: H02AB07}
  levothyroxine: {code: RxNorm/10582, atc: H03AA01}
  sertraline: {code: RxNorm/36437, atc: N06AB06}
  omeprazole: {code: RxNorm/7646, atc: A02BC01}
  ibuprofen: {code: RxNorm/5640, atc: M01AE01}
  oxycodone: {code: RxNorm/7804, atc: N02AA05}
  amoxicillin: {code: RxNorm/723, atc: J01CA04}
  cisplatin: {code: RxNorm/2555, atc: L01XA01}
  estradiol: {code: RxNorm/4083, atc: G03CA03}
  heparin: {code: RxNorm/5224, atc: B01AB01}

# `share` is the prevalence at 60. A condition's `effects` can name only those above it.
# `specialty` is the Medicare code of the specialist who is sometimes seen for it.
chronic:
  family_history: {codes: [Z82.49], icd9: [V17.3], share: 0.12, onset: 0}
  obesity: {codes: [E66.9, E66.01], icd9: [278.00], share: 0.22, effects: {bmi: 1.6}}
  hypertension: {codes: [I10], icd9: [401.9], share: 0.33, effects: {age: 0.5, obesity: 0.6, systolic: 1}, drugs: {lisinopril: 0.4, losartan: 0.15, amlodipine: 0.3, hydrochlorothiazide: 0.2}}
  hyperlipidemia: {codes: [E78.5, E78.2], icd9: [272.4], share: 0.25, effects: {age: 0.3, cholesterol: 1}, drugs: {atorvastatin: 0.35, simvastatin: 0.15}}
  diabetes: {specialty: 46, codes: [E11.9, E11.65, E11.22], icd9: [250.00], share: 0.11, effects: {age: 0.3, obesity: 1}, drugs: {metformin: 0.7, insulin glargine: 0.2}}
  coronary_disease: {specialty: 06, codes: [I25.10, I25.119], icd9: [414.01], share: 0.04, effects: {age: 0.6, male: 0.5, diabetes: 0.6, smoker: 0.6, family_history: 0.5}, drugs: {aspirin: 0.8, atorvastatin: 0.7, metoprolol: 0.5}}
  heart_failure: {specialty: 06, codes: [I50.9, I50.22], icd9: [428.0], share: 0.02, effects: {age: 0.6, coronary_disease: 1.2, frailty: 0.5}, drugs: {furosemide: 0.7, metoprolol: 0.6}}
  atrial_fibrillation: {codes: [I48.91, I48.0], icd9: [427.31], share: 0.03, effects: {age: 0.7, heart_failure: 1}, drugs: {warfarin: 0.3, apixaban: 0.4}}
  peripheral_artery_disease: {codes: [I73.9, I70.209], icd9: [443.9], share: 0.02, effects: {age: 0.5, smoker: 1, diabetes: 0.7}, drugs: {clopidogrel: 0.4}}
  kidney_disease: {specialty: 39, codes: [N18.9, N18.4], icd9: [585.9], share: 0.04, effects: {age: 0.6, diabetes: 0.9, hypertension: 0.5, frailty: 0.4}}
  copd: {specialty: 29, codes: [J44.9, J43.9], icd9: [496], share: 0.04, effects: {age: 0.4, smoker: 1.6}, drugs: {albuterol: 0.7, prednisone: 0.15}}
  cancer: {specialty: 90, codes: [C34.90, C18.9, C25.9], icd9: [162.9, 153.9], share: 0.04, effects: {age: 0.5, smoker: 0.5}, drugs: {cisplatin: 0.15}}
  metastases: {codes: [C78.7, C79.51], icd9: [197.7], share: 0.0005, effects: {cancer: 6}, drugs: {oxycodone: 0.5}}
  liver_disease: {specialty: 10, codes: [K74.60, K76.0], icd9: [571.5], share: 0.02, effects: {obesity: 0.7, frailty: 0.4}}
  anemia: {codes: [D50.9, D64.9], icd9: [280.9], share: 0.05, effects: {frailty: 0.6, kidney_disease: 1}}
  thrombophilia: {codes: [D68.51, D68.59], icd9: [289.81], share: 0.01, onset: 0}
  varicose_veins: {codes: [I83.90], icd9: [454.9], share: 0.04, effects: {age: 0.2, male: -0.5}}
  rheumatoid_arthritis: {specialty: 66, codes: [M06.9], icd9: [714.0], share: 0.015, effects: {male: -0.8}, drugs: {prednisone: 0.4}}
  hypothyroidism: {codes: [E03.9], icd9: [244.9], share: 0.09, effects: {male: -1}, drugs: {levothyroxine: 0.9}}
  depression: {codes: [F32.9, F33.1], icd9: [311], share: 0.12, effects: {frailty: 0.3}, drugs: {sertraline: 0.5}}
  reflux: {codes: [K21.9], icd9: [530.81], share: 0.15, drugs: {omeprazole: 0.6}}
  osteoarthritis: {specialty: 20, codes: [M17.9, M16.9], icd9: [715.90], share: 0.14, effects: {age: 0.5, obesity: 0.5}, drugs: {ibuprofen: 0.4}}

# Recorded at random visits, and of no consequence.
incidental: [Z00.00, Z23, J06.9, J02.9, J30.9, M54.2, M25.50, R05.9, R07.9, R10.9, R42, R53.83, R06.02, N39.0, L30.9, H52.4, G47.00, F41.1, K59.00, E55.9, B35.1, H61.20, S93.401A, Z12.11]
# Likewise, but seldom.
rare: [R04.2, R22.40, M79.606, M79.89, Z74.01, S82.90XA, I80.00, I87.009, Z86.718, I71.40, G45.9, F10.10, Z83.3, Z82.3, Z80.0, Z80.3]
rare_drugs: [estradiol, heparin]
# In the vocabulary, because the shipped studies name them, but in nobody's records.
unused: [ATC/B01AE, ATC/C02, ATC/G03AA, ATC/G03AB, ATC/G03F, ATC/G03XC, ATC/L02BA, ICD10CM/I27.82, LOINC/10230-1]

# `mean` and `sd` are of the logarithm's scale if `skewed`. `effects` shift the value, in standard
# deviations. `tested` is the chance at a clinic visit; ill patients are tested more often.
labs:
  systolic: {code: LOINC/8480-6, unit: "mm[Hg]", mean: 126, sd: 14, tested: 0.8, normal: [90, 140], effects: {age: 0.25}}
  diastolic: {code: LOINC/8462-4, unit: "mm[Hg]", mean: 77, sd: 9, tested: 0.3, normal: [60, 90], effects: {systolic: 0.5}}
  heart_rate: {code: LOINC/8867-4, unit: /min, mean: 75, sd: 11, tested: 0.35, normal: [50, 100], effects: {frailty: 0.3, acute: 1}}
  oxygen: {code: LOINC/59408-5, unit: "%", mean: 96, sd: 1.2, tested: 0.1, normal: [94, 100], most: 100, effects: {copd: -2, acute: -1}}
  bmi: {code: LOINC/39156-5, unit: kg/m2, mean: 27.5, sd: 0.17, skewed: true, tested: 0.3, normal: [18.5, 30]}
  cholesterol: {code: LOINC/2093-3, unit: mg/dL, mean: 195, sd: 0.17, skewed: true, tested: 0.3, panel: lipids, normal: [100, 200], si: [mmol/L, 38.67]}
  hdl: {code: LOINC/2085-9, unit: mg/dL, mean: 56, sd: 0.24, skewed: true, tested: 0.3, panel: lipids, normal: [40, 120], si: [mmol/L, 38.67], effects: {male: -0.7}}
  ldl: {code: LOINC/13457-7, unit: mg/dL, mean: 112, sd: 0.2, skewed: true, tested: 0.2, panel: lipids, normal: [30, 130], effects: {cholesterol: 1}}
  triglycerides: {code: LOINC/2571-8, unit: mg/dL, mean: 120, sd: 0.45, skewed: true, tested: 0.2, panel: lipids, normal: [30, 150], effects: {obesity: 0.5}}
  creatinine: {code: LOINC/2160-0, unit: mg/dL, mean: 0.82, sd: 0.18, skewed: true, tested: 0.3, panel: metabolic, normal: [0.5, 1.2], drifts: true, effects: {male: 1, kidney_disease: 4, acute: 0.5}}
  urea: {code: LOINC/3094-0, unit: mg/dL, mean: 14, sd: 0.28, skewed: true, tested: 0.15, panel: metabolic, normal: [7, 20], effects: {kidney_disease: 2.5, age: 0.3}}
  sodium: {code: LOINC/2951-2, unit: mmol/L, mean: 139.5, sd: 2.3, tested: 0.15, panel: metabolic, normal: [135, 145], effects: {frailty: -0.4, heart_failure: -0.8}}
  potassium: {code: LOINC/2823-3, unit: mmol/L, mean: 4.2, sd: 0.35, tested: 0.15, panel: metabolic, normal: [3.5, 5.1], effects: {kidney_disease: 1}}
  glucose: {code: LOINC/2345-7, unit: mg/dL, mean: 97, sd: 0.15, skewed: true, tested: 0.15, panel: metabolic, normal: [70, 110], effects: {diabetes: 3}}
  calcium: {code: LOINC/17861-6, unit: mg/dL, mean: 9.3, sd: 0.4, tested: 0.08, panel: metabolic, normal: [8.5, 10.3]}
  albumin: {code: LOINC/1751-7, unit: g/dL, mean: 4.2, sd: 0.28, tested: 0.1, panel: liver, normal: [3.5, 5.2], effects: {frailty: -0.9, cancer: -1, liver_disease: -1.5}}
  alt: {code: LOINC/1742-6, unit: U/L, mean: 23, sd: 0.45, skewed: true, tested: 0.1, panel: liver, normal: [5, 45], effects: {liver_disease: 2}}
  bilirubin: {code: LOINC/1975-2, unit: mg/dL, mean: 0.6, sd: 0.4, skewed: true, tested: 0.1, panel: liver, normal: [0.1, 1.2], effects: {liver_disease: 2}}
  hemoglobin: {code: LOINC/718-7, unit: g/dL, mean: 13.3, sd: 1, tested: 0.22, panel: blood, normal: [12, 17.5], effects: {male: 1.4, anemia: -2.5, frailty: -0.5}}
  white_cells: {code: LOINC/6690-2, unit: 10*3/uL, mean: 6.8, sd: 0.25, skewed: true, tested: 0.15, panel: blood, normal: [4, 11], effects: {acute: 1.2, smoker: 0.5}}
  platelets: {code: LOINC/777-3, unit: 10*3/uL, mean: 245, sd: 0.23, skewed: true, tested: 0.15, panel: blood, normal: [150, 400], effects: {liver_disease: -1.5}}
  hba1c: {code: LOINC/4548-4, unit: "%", mean: 5.5, sd: 0.07, skewed: true, tested: 0.1, normal: [4, 5.7], effects: {diabetes: 4.5}}
  crp: {code: LOINC/1988-5, unit: mg/L, mean: 2, sd: 0.8, skewed: true, tested: 0.03, normal: [0, 8], effects: {acute: 1.5, rheumatoid_arthritis: 1.5}}
  inr: {code: LOINC/6301-6, unit: "{INR}", mean: 1.03, sd: 0.07, skewed: true, tested: 0.03, normal: [0.8, 1.2], effects: {liver_disease: 3}}
  d_dimer: {code: LOINC/48065-7, unit: ug/mL, mean: 0.35, sd: 0.6, skewed: true, tested: 0.02, normal: [0, 0.5], effects: {age: 0.3, cancer: 1, acute: 0.7}}

# `rate` is for each year, at 60. `then` gives what may follow, as `[within days, years' worth of
# the patient's own hazard]`. Each event but death is a visit, which lasts about `stay` days.
# A `listed` operation is on the theatre list the day before. A scan's report says what it `finds`.
events:
  death: {rate: 0.004, effects: {age: 0.75, male: 0.3, frailty: 0.55, smoker: 0.5, heart_failure: 0.8, kidney_disease: 0.5, copd: 0.5, cancer: 0.9, metastases: 1.6, liver_disease: 0.6}}
  heart_attack: {codes: [I21.4, I21.3, I21.9], icd9: [410.71], rate: 0.002, stay: 4, procedures: [CPT4/92928], drugs: [aspirin, clopidogrel], then: {death: [30, 5], heart_attack: [365, 8]}, effects: {age: 0.45, male: 0.5, smoker: 0.6, diabetes: 0.55, systolic: 0.25, cholesterol: 0.3, hdl: -0.25, coronary_disease: 0.9, peripheral_artery_disease: 0.5, kidney_disease: 0.4, family_history: 0.35, frailty: 0.2}}
  stroke: {codes: [I63.9, I63.50], icd9: [434.91], rate: 0.0018, stay: 6, procedures: [CPT4/70450], drugs: [aspirin], then: {death: [30, 6], stroke: [365, 8]}, effects: {age: 0.6, smoker: 0.5, diabetes: 0.45, systolic: 0.35, atrial_fibrillation: 0.9, peripheral_artery_disease: 0.4, frailty: 0.2}}
  cardiac_arrest: {codes: [I46.9], icd9: [427.5], rate: 0.0002, stay: 5, then: {death: [7, 40]}, effects: {age: 0.5, heart_failure: 1.3, coronary_disease: 0.8, frailty: 0.4}}
  deep_vein_thrombosis: {codes: [I82.409, I82.419], icd9: [453.40], rate: 0.001, stay: 0, procedures: [CPT4/93970], drugs: [apixaban], then: {deep_vein_thrombosis: [365, 15], pulmonary_embolism: [30, 15]}, effects: {age: 0.3, cancer: 1.2, metastases: 0.7, thrombophilia: 1.5, obesity: 0.5, varicose_veins: 0.5, frailty: 0.35, d_dimer: 0.4, smoker: 0.4, bmi: 0.4, platelets: 0.5, white_cells: 0.4, albumin: -0.4}}
  pulmonary_embolism: {codes: [I26.99, I26.09], icd9: [415.19], rate: 0.0005, stay: 4, drugs: [enoxaparin], then: {death: [30, 3]}, effects: {age: 0.3, cancer: 1.2, metastases: 0.7, thrombophilia: 1.5, obesity: 0.5, heart_failure: 0.4, frailty: 0.35, d_dimer: 0.4, bmi: 0.4, platelets: 0.5, white_cells: 0.4, heart_rate: 0.6, copd: 0.6}}
  chest_scan: {codes: [R06.02, R07.9], icd9: [786.05], rate: 0.02, stay: 0, procedures: [CPT4/71275], finds: pulmonary_embolism, then: {pulmonary_embolism: [0, 70]}, effects: {age: 0.15, copd: 0.7, cancer: 0.7, frailty: 0.3}}
  medical_stay: {codes: [J18.9, A41.9, N17.9, K92.2, E86.0], icd9: [486, 038.9, 584.9], rate: 0.05, stay: 4, drugs: [amoxicillin], then: {medical_stay: [30, 0.9], death: [30, 1], deep_vein_thrombosis: [90, 3]}, effects: {age: 0.25, frailty: 0.55, heart_failure: 0.8, copd: 0.6, kidney_disease: 0.55, cancer: 0.6, diabetes: 0.3, liver_disease: 0.5}}
  emergency_visit: {codes: [R10.9, R55, S52.501A, N39.0], icd9: [789.00, 780.2], rate: 0.1, stay: 0, effects: {frailty: 0.4, depression: 0.4}}
  minor_surgery: {listed: true, codes: [K80.20], icd9: [574.20], rate: 0.012, stay: 1, procedures: [CPT4/47562], drugs: [oxycodone], then: {death: [30, 0.3], heart_attack: [30, 0.4]}, effects: {obesity: 0.4}}
  joint_replacement: {listed: true, codes: [M17.9, M16.9], icd9: [715.90], rate: 0.004, stay: 3, procedures: [CPT4/27447, CPT4/27130], drugs: [oxycodone, enoxaparin], then: {death: [30, 0.4], heart_attack: [30, 1], deep_vein_thrombosis: [90, 8], pulmonary_embolism: [90, 6]}, effects: {age: 0.2, osteoarthritis: 2}}
  major_surgery: {listed: true, codes: [K57.20, K56.609], icd9: [562.11], rate: 0.006, stay: 7, procedures: [CPT4/44140, CPT4/44120], drugs: [oxycodone], then: {death: [30, 2.5], heart_attack: [30, 3], stroke: [30, 2], cardiac_arrest: [30, 8], deep_vein_thrombosis: [90, 8]}, effects: {age: 0.25, cancer: 1.5}}
  bypass_surgery: {listed: true, codes: [I25.10], icd9: [414.01], rate: 0.0003, stay: 8, procedures: [CPT4/33533], drugs: [aspirin], then: {death: [30, 2], stroke: [30, 5], heart_attack: [30, 3]}, effects: {coronary_disease: 3.8}}
