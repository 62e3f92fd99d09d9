citation: Gupta PK et al., Circulation 2011;124:381–7
examples:
  - source: vitaldb/medcalc output (creatinine class set from the published definition)
    cases:
      - {score: 0.00160986, values: {age_years: 45, functional_status: independent, asa_class: 3, creatinine_mg_dl: 1.0, procedure: anorectal}}
      - {score: 0.06008665, values: {age_years: 60, functional_status: partially_dependent, asa_class: 4, creatinine_mg_dl: 1.49, procedure: aortic}}
      - {score: 0.00330173, values: {age_years: 72, functional_status: totally_dependent, asa_class: 2, creatinine_mg_dl: 1.51, procedure: bariatric}}
      - {score: 0.09534946, values: {age_years: 85, functional_status: independent, asa_class: 5, procedure: brain}}
      - {score: 5.17e-05, values: {age_years: 45, functional_status: partially_dependent, asa_class: 1, creatinine_mg_dl: 2.4, procedure: breast}}
      - {score: 0.04926601, values: {age_years: 60, functional_status: totally_dependent, asa_class: 4, creatinine_mg_dl: 0.8, procedure: cardiac}}
      - {score: 0.00151625, values: {age_years: 72, functional_status: independent, asa_class: 2, procedure: ent}}
      - {score: 0.18093879, values: {age_years: 85, functional_status: partially_dependent, asa_class: 5, creatinine_mg_dl: 1.0, procedure: foregut_hepatopancreatobiliary}}
      - {score: 0.00037061, values: {age_years: 45, functional_status: totally_dependent, asa_class: 1, creatinine_mg_dl: 1.49, procedure: gallbladder_appendix_adrenal_spleen}}
      - {score: 0.01448572, values: {age_years: 60, functional_status: independent, asa_class: 3, creatinine_mg_dl: 1.51, procedure: intestinal}}
      - {score: 0.00170923, values: {age_years: 72, functional_status: partially_dependent, asa_class: 2, procedure: neck}}
      - {score: 0.24048908, values: {age_years: 85, functional_status: totally_dependent, asa_class: 5, creatinine_mg_dl: 2.4, procedure: obstetric_gynecologic}}
      - {score: 0.00016326, values: {age_years: 45, functional_status: independent, asa_class: 1, creatinine_mg_dl: 0.8, procedure: orthopedic}}
      - {score: 0.01351964, values: {age_years: 60, functional_status: partially_dependent, asa_class: 3, procedure: other_abdominal}}
      - {score: 0.05365665, values: {age_years: 72, functional_status: totally_dependent, asa_class: 4, creatinine_mg_dl: 1.0, procedure: peripheral_vascular}}
      - {score: 0.04697615, values: {age_years: 85, functional_status: independent, asa_class: 5, creatinine_mg_dl: 1.49, procedure: skin}}
      - {score: 0.000319, values: {age_years: 45, functional_status: partially_dependent, asa_class: 1, creatinine_mg_dl: 1.51, procedure: spine}}
      - {score: 0.00956532, values: {age_years: 60, functional_status: totally_dependent, asa_class: 3, procedure: thoracic}}
      - {score: 0.00527231, values: {age_years: 72, functional_status: independent, asa_class: 4, creatinine_mg_dl: 2.4, procedure: vein}}
      - {score: 0.00157803, values: {age_years: 85, functional_status: partially_dependent, asa_class: 2, creatinine_mg_dl: 0.8, procedure: urology}}
