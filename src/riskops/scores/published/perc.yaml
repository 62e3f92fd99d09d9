title: PERC rule
predicts: Pulmonary embolism, where it is already thought unlikely; the score counts failed criteria
gives: points
citation: Kline JA et al., J Thromb Haemost 2004;2:1247–55
verified: Four implementations
inputs:
  age_years: {unit: years, range: [18, 120], completed: true}
  heart_rate_bpm: {unit: beats/min, range: [20, 300]}
  spo2_room_air_percent: {unit: "%", range: [40, 100]}
  unilateral_leg_swelling: Present
  hemoptysis: Present
  recent_surgery_or_trauma: Within four weeks, under general anesthesia
  previous_dvt_or_pe: Ever
  estrogen_use: Contraceptive, replacement or other
formula: >-
  if(age_years >= 50, 1, 0) + if(heart_rate_bpm >= 100, 1, 0) + if(spo2_room_air_percent < 95, 1, 0)
  + unilateral_leg_swelling + hemoptysis + recent_surgery_or_trauma + previous_dvt_or_pe
  + estrogen_use
bands: {negative: 0, positive: 1}
