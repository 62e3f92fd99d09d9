title: Gupta MICA risk
predicts: Heart attack or cardiac arrest during or after surgery
gives: risk
horizon: 30d
citation: Gupta PK et al., Circulation 2011;124:381–7
verified: Two implementations; sources differ on a creatinine of exactly 1.5, which is normal here
inputs:
  age_years: {unit: years, range: [16, 120], completed: true}
  functional_status: {levels: [independent, partially_dependent, totally_dependent]}
  asa_class: {levels: [1, 2, 3, 4, 5]}
  creatinine_mg_dl: {unit: mg/dL, range: [0.1, 25], optional: true}
  procedure:
    levels: [anorectal, aortic, bariatric, brain, breast, cardiac, ent,
      foregut_hepatopancreatobiliary, gallbladder_appendix_adrenal_spleen, hernia, intestinal, neck,
      obstetric_gynecologic, orthopedic, other_abdominal, peripheral_vascular, skin, spine,
      thoracic, urology, vein]
terms:
  log_odds: >-
    -5.25 + 0.02 * age_years
    + CASE functional_status WHEN 'independent' THEN 0 WHEN 'partially_dependent' THEN 0.65 ELSE 1.03 END
    + CASE asa_class WHEN '1' THEN -5.17 WHEN '2' THEN -3.29 WHEN '3' THEN -1.92 WHEN '4' THEN -0.95 ELSE 0 END
    + CASE WHEN creatinine_mg_dl IS NULL THEN -0.10 WHEN creatinine_mg_dl > 1.5 THEN 0.61 ELSE 0 END
    + CASE procedure WHEN 'anorectal' THEN -0.16 WHEN 'aortic' THEN 1.60 WHEN 'bariatric' THEN -0.25
    WHEN 'brain' THEN 1.40 WHEN 'breast' THEN -1.61 WHEN 'cardiac' THEN 1.01 WHEN 'ent' THEN 0.71
    WHEN 'foregut_hepatopancreatobiliary' THEN 1.39 WHEN 'gallbladder_appendix_adrenal_spleen' THEN 0.59
    WHEN 'hernia' THEN 0 WHEN 'intestinal' THEN 1.14 WHEN 'neck' THEN 0.18
    WHEN 'obstetric_gynecologic' THEN 0.76 WHEN 'orthopedic' THEN 0.80 WHEN 'other_abdominal' THEN 1.13
    WHEN 'peripheral_vascular' THEN 0.86 WHEN 'skin' THEN 0.54 WHEN 'spine' THEN 0.21
    WHEN 'thoracic' THEN 0.40 WHEN 'urology' THEN -0.26 WHEN 'vein' THEN -1.09 END
formula: 1 / (1 + exp(-log_odds))
