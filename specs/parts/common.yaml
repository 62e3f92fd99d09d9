concepts:
  clinic: [Visit/OP]
  stay: [Visit/IP, Visit/ERIP]
  emergency: [Visit/ER, Visit/ERIP]
  specialist: [Medicare Specialty/*]       # CHECK: must be a visit's source code, or an observation
  smoking:                                 # 1 for one who smokes now, as an answer or as a finding of its own
    codes: [LOINC/72166-2, SNOMED/77176002, SNOMED/65568007, SNOMED/449868002, SNOMED/428041000124106, SNOMED/428071000124103, SNOMED/428061000124105, SNOMED/8517006, SNOMED/8392000, SNOMED/266919005]
    results: {
      LOINC/LA18976-3: 1, LOINC/LA18977-1: 1, LOINC/LA18981-3: 1, LOINC/LA18982-1: 1, LOINC/LA15920-4: 0, LOINC/LA18978-9: 0,
      SNOMED/77176002: 1, SNOMED/65568007: 1, SNOMED/449868002: 1, SNOMED/428041000124106: 1, SNOMED/428071000124103: 1, SNOMED/428061000124105: 1,
      SNOMED/8517006: 0, SNOMED/8392000: 0, SNOMED/266919005: 0,
      # The same answers in words, for records that have no code for them.
      Current every day smoker: 1, Current some day smoker: 1, Heavy tobacco smoker: 1, Light tobacco smoker: 1, Smoker: 1,
      Smokes tobacco daily: 1, Occasional tobacco smoker: 1, Former smoker: 0, Ex-smoker: 0, Never smoker: 0, Never smoked tobacco: 0, Non-smoker: 0}
  operation:                               # CHECK: CPT's surgery, less skin, eye, ear and common minor procedures
    codes: [CPT4/193*, CPT4/21*, CPT4/22*, CPT4/23*, CPT4/24*, CPT4/25*, CPT4/26*, CPT4/27*, CPT4/28*, CPT4/298*, CPT4/32*, CPT4/33*, CPT4/34*, CPT4/35*, CPT4/37*, CPT4/38*, CPT4/39*, CPT4/4*, CPT4/5*, CPT4/60*, CPT4/61*, CPT4/63*]
    except: ["CPT4/*F", CPT4/432*, CPT4/453*, CPT4/46600, CPT4/517*, CPT4/52000, CPT4/574*, CPT4/58100, CPT4/5830*, CPT4/590*]
  lab:                                     # CHECK: the codes and units that your laboratory uses
    bounded: limit
    members:
      systolic: {codes: [LOINC/8480-6], unit: "mm[Hg]"}
      diastolic: {codes: [LOINC/8462-4], unit: "mm[Hg]"}
      heart_rate: {codes: [LOINC/8867-4], unit: /min}
      bmi: {codes: [LOINC/39156-5], unit: kg/m2}
      cholesterol: {codes: [LOINC/2093-3], unit: mg/dL, convert: {mmol/L: 38.67}}
      hdl: {codes: [LOINC/2085-9], unit: mg/dL, convert: {mmol/L: 38.67}}
      ldl: {codes: [LOINC/13457-7, LOINC/18262-6, LOINC/2089-1], unit: mg/dL, convert: {mmol/L: 38.67}}
      triglycerides: {codes: [LOINC/2571-8], unit: mg/dL, convert: {mmol/L: 88.57}}
      creatinine: {codes: [LOINC/2160-0], unit: mg/dL, convert: {umol/L: 0.01131}}
      urea: {codes: [LOINC/3094-0], unit: mg/dL, convert: {mmol/L: 2.801}}
      sodium: {codes: [LOINC/2951-2], unit: mmol/L, convert: {mEq/L: 1}}
      potassium: {codes: [LOINC/2823-3], unit: mmol/L, convert: {mEq/L: 1}}
      glucose: {codes: [LOINC/2345-7], unit: mg/dL, convert: {mmol/L: 18.016}}
      calcium: {codes: [LOINC/17861-6], unit: mg/dL, convert: {mmol/L: 4.008}}
      albumin: {codes: [LOINC/1751-7], unit: g/dL, convert: {g/L: 0.1}}
      alt: {codes: [LOINC/1742-6], unit: U/L}
      bilirubin: {codes: [LOINC/1975-2], unit: mg/dL, convert: {umol/L: 0.05847}}
      hemoglobin: {codes: [LOINC/718-7], unit: g/dL, convert: {g/L: 0.1}}
      white_cells: {codes: [LOINC/6690-2], unit: 10*3/uL}
      platelets: {codes: [LOINC/777-3], unit: 10*3/uL}
      hba1c: {codes: [LOINC/4548-4], unit: "%", convert: {mmol/mol: [0.09148, 2.152]}}
