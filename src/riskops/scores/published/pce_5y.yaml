extends: pce_10y
title: Pooled Cohort Equations (5-year)
horizon: 5y
citation: Goff DC et al., Circulation 2014;129(25 Suppl 2):S49–73; Muntner P et al., JAMA 2014;311:1406–15
verified: Two implementations
terms:
  survival: >-
    if(sex = 'female', if(race = 'black', 0.98194, 0.98898), if(race = 'black', 0.95726, 0.96254))
