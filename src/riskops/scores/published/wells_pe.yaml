title: Wells score
predicts: Pulmonary embolism, where it is suspected
gives: points
citation: Wells PS et al., Ann Intern Med 2001;135:98–107
verified: Four implementations
inputs:
  heart_rate_bpm: {unit: beats/min, range: [20, 300]}
  clinical_signs_of_dvt: A swollen leg that is tender over the deep veins
  pe_most_likely_diagnosis: In the clinician's judgement
  immobilization_or_recent_surgery: Immobile for three days or more, or surgery within four weeks
  previous_dvt_or_pe: Objectively diagnosed
  hemoptysis: Present
  malignancy: Treated within six months, or palliative
formula: >-
  3 * (clinical_signs_of_dvt + pe_most_likely_diagnosis) + hemoptysis + malignancy
  + 1.5 * (if(heart_rate_bpm > 100, 1, 0) + immobilization_or_recent_surgery + previous_dvt_or_pe)
bands: {low: 0, moderate: 2, high: 6.5}
