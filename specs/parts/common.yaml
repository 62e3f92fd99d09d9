concepts:
  clinic: [Visit/OP]
  stay: [Visit/IP, Visit/ERIP]
  emergency: [Visit/ER, Visit/ERIP]
  specialist: [Medicare Specialty/*]       # CHECK: must be a visit's source code, or an observation
  smoking: [LOINC/72166-2]                 # CHECK: a smoker's answer must start with "current"
  operation:                               # CHECK: CPT's surgery, less skin, eye, ear and common minor procedures
    codes: [CPT4/193*, CPT4/21*, CPT4/22*, CPT4/23*, CPT4/24*, CPT4/25*, CPT4/26*, CPT4/27*, CPT4/28*, CPT4/298*, CPT4/32*, CPT4/33*, CPT4/34*, CPT4/35*, CPT4/37*, CPT4/38*, CPT4/39*, CPT4/4*, CPT4/5*, CPT4/60*, CPT4/61*, CPT4/63*]
    except: ["CPT4/*F", CPT4/432*, CPT4/453*, CPT4/46600, CPT4/517*, CPT4/52000, CPT4/574*, CPT4/58100, CPT4/5830*, CPT4/590*]
  lab:                                     # CHECK: the codes and units that your laboratory uses
    bounded: limit
    members:
      systolic: {codes: [LOINC/8480-6], unit: "mm[Hg]"}
      diastolic: {codes: [LOINC/8462-4], unit: "mm[Hg]"}
      heart_rate: [LOINC/8867-4]
      bmi: {codes: [LOINC/39156-5], unit: kg/m2}
      cholesterol: {codes: [LOINC/2093-3], unit: mg/dL, convert: {mmol/L: 38.67}}
      hdl: {codes: [LOINC/2085-9], unit: mg/dL, convert: {mmol/L: 38.67}}
      ldl: {codes: [LOINC/13457-7, LOINC/18262-6, LOINC/2089-1], unit: mg/dL, convert: {mmol/L: 38.67}}
      triglycerides: {codes: [LOINC/2571-8], unit: mg/dL, convert: {mmol/L: 88.57}}
      creatinine: {codes: [LOINC/2160-0], unit: mg/dL, convert: {umol/L: 0.01131}}
      urea: {codes: [LOINC/3094-0], unit: mg/dL}
      sodium: [LOINC/2951-2]
      potassium: [LOINC/2823-3]
      glucose: {codes: [LOINC/2345-7], unit: mg/dL, convert: {mmol/L: 18.016}}
      calcium: {codes: [LOINC/17861-6], unit: mg/dL}
      albumin: {codes: [LOINC/1751-7], unit: g/dL, convert: {g/L: 0.1}}
      alt: [LOINC/1742-6]
      bilirubin: {codes: [LOINC/1975-2], unit: mg/dL}
      hemoglobin: {codes: [LOINC/718-7], unit: g/dL, convert: {g/L: 0.1}}
      white_cells: [LOINC/6690-2]
      platelets: [LOINC/777-3]
      hba1c: {codes: [LOINC/4548-4], unit: "%"}
