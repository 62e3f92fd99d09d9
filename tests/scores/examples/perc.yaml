citation: Kline JA et al., J Thromb Haemost 2004;2:1247–55
examples:
  - source: MedCalc-Bench-Verified output; vitaldb/medcalc agrees
    cases:
      - {score: 0, band: negative, values: {age_years: 35, heart_rate_bpm: 80, spo2_room_air_percent: 98}}
      - {score: 0, band: negative, values: {age_years: 49, heart_rate_bpm: 99, spo2_room_air_percent: 95}}
      - {score: 1, band: positive, values: {age_years: 50, heart_rate_bpm: 80, spo2_room_air_percent: 98}}
      - {score: 1, band: positive, values: {age_years: 35, heart_rate_bpm: 100, spo2_room_air_percent: 98}}
      - {score: 1, band: positive, values: {age_years: 35, heart_rate_bpm: 80, spo2_room_air_percent: 94}}
      - {score: 1, band: positive, values: {age_years: 35, heart_rate_bpm: 80, spo2_room_air_percent: 98}, present: [unilateral_leg_swelling]}
      - {score: 1, band: positive, values: {age_years: 35, heart_rate_bpm: 80, spo2_room_air_percent: 98}, present: [hemoptysis]}
      - {score: 1, band: positive, values: {age_years: 35, heart_rate_bpm: 80, spo2_room_air_percent: 98}, present: [recent_surgery_or_trauma]}
      - {score: 1, band: positive, values: {age_years: 35, heart_rate_bpm: 80, spo2_room_air_percent: 98}, present: [previous_dvt_or_pe]}
      - {score: 1, band: positive, values: {age_years: 35, heart_rate_bpm: 80, spo2_room_air_percent: 98}, present: [estrogen_use]}
      - {score: 3, band: positive, values: {age_years: 50, heart_rate_bpm: 100, spo2_room_air_percent: 94}}
      - {score: 8, band: positive, values: {age_years: 70, heart_rate_bpm: 120, spo2_room_air_percent: 88}, present: [unilateral_leg_swelling, hemoptysis, recent_surgery_or_trauma, previous_dvt_or_pe, estrogen_use]}
