extends: padua
title: Modified Padua score
predicts: A first venous thromboembolism, from the items that health records hold
citation: >-
  Prediction of Venous Thromboembolism in Diverse Populations…, after Barbar S et al.,
  J Thromb Haemost 2010;8:2450–7
verified: The paper's text only, which drops trauma and does not say whether surgery stays; here it does
inputs:
  active_cancer: null
  previous_vte: null
  reduced_mobility: null
  recent_trauma_or_surgery: null
  hormonal_treatment: null
  cancer_diagnosis_past_year: Any ICD-10 code from C00 to D49
  recent_surgery: Within a month
  hormonal_treatment_past_year: An estrogen, menopausal hormone therapy or an estrogen receptor modulator
formula: >-
  3 * (cancer_diagnosis_past_year + thrombophilia) + 2 * recent_surgery
  + hormonal_treatment_past_year + minor
bands: null
