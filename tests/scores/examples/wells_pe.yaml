citation: Wells PS et al., Ann Intern Med 2001;135:98–107
examples:
  - source: MedCalc-Bench-Verified output; vitaldb/medcalc agrees
    cases:
      - {score: 0.0, band: low, values: {heart_rate_bpm: 80}}
      - {score: 0.0, band: low, values: {heart_rate_bpm: 100}}
      - {score: 1.5, band: low, values: {heart_rate_bpm: 101}}
      - {score: 3.0, band: moderate, values: {heart_rate_bpm: 80}, present: [clinical_signs_of_dvt]}
      - {score: 3.0, band: moderate, values: {heart_rate_bpm: 80}, present: [pe_most_likely_diagnosis]}
      - {score: 1.5, band: low, values: {heart_rate_bpm: 80}, present: [immobilization_or_recent_surgery]}
      - {score: 1.5, band: low, values: {heart_rate_bpm: 80}, present: [previous_dvt_or_pe]}
      - {score: 1.0, band: low, values: {heart_rate_bpm: 80}, present: [hemoptysis]}
      - {score: 1.0, band: low, values: {heart_rate_bpm: 80}, present: [malignancy]}
      - {score: 2.0, band: moderate, values: {heart_rate_bpm: 80}, present: [hemoptysis, malignancy]}
      - {score: 4.0, band: moderate, values: {heart_rate_bpm: 80}, present: [clinical_signs_of_dvt, malignancy]}
      - {score: 4.5, band: moderate, values: {heart_rate_bpm: 110}, present: [pe_most_likely_diagnosis]}
      - {score: 6.0, band: moderate, values: {heart_rate_bpm: 80}, present: [clinical_signs_of_dvt, pe_most_likely_diagnosis]}
      - {score: 6.5, band: high, values: {heart_rate_bpm: 80}, present: [clinical_signs_of_dvt, immobilization_or_recent_surgery, hemoptysis, malignancy]}
      - {score: 12.5, band: high, values: {heart_rate_bpm: 120}, present: [clinical_signs_of_dvt, pe_most_likely_diagnosis, immobilization_or_recent_surgery, previous_dvt_or_pe, hemoptysis, malignancy]}
