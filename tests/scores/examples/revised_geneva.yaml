citation: Le Gal G et al., Ann Intern Med 2006;144:165–71
examples:
  - source: computed from the published points or coefficients
    cases:
      - {score: 0, band: low, values: {age_years: 50, heart_rate_bpm: 70}}
      - {score: 0, band: low, values: {age_years: 65, heart_rate_bpm: 74}}
      - {score: 1, band: low, values: {age_years: 66, heart_rate_bpm: 70}}
      - {score: 3, band: low, values: {age_years: 50, heart_rate_bpm: 75}}
      - {score: 3, band: low, values: {age_years: 50, heart_rate_bpm: 94}}
      - {score: 5, band: intermediate, values: {age_years: 50, heart_rate_bpm: 95}}
      - {score: 3, band: low, values: {age_years: 50, heart_rate_bpm: 70}, present: [previous_dvt_or_pe]}
      - {score: 2, band: low, values: {age_years: 50, heart_rate_bpm: 70}, present: [surgery_or_fracture_past_month]}
      - {score: 2, band: low, values: {age_years: 50, heart_rate_bpm: 70}, present: [active_malignancy]}
      - {score: 3, band: low, values: {age_years: 50, heart_rate_bpm: 70}, present: [unilateral_lower_limb_pain]}
      - {score: 2, band: low, values: {age_years: 50, heart_rate_bpm: 70}, present: [hemoptysis]}
      - {score: 4, band: intermediate, values: {age_years: 50, heart_rate_bpm: 70}, present: [deep_vein_tenderness_and_unilateral_edema]}
      - {score: 10, band: intermediate, values: {age_years: 50, heart_rate_bpm: 95}, present: [previous_dvt_or_pe, surgery_or_fracture_past_month]}
      - {score: 11, band: high, values: {age_years: 66, heart_rate_bpm: 95}, present: [previous_dvt_or_pe, surgery_or_fracture_past_month]}
      - {score: 22, band: high, values: {age_years: 80, heart_rate_bpm: 120}, present: [previous_dvt_or_pe, surgery_or_fracture_past_month, active_malignancy, unilateral_lower_limb_pain, hemoptysis, deep_vein_tenderness_and_unilateral_edema]}
