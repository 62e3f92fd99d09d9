citation: Inker LA et al., N Engl J Med 2021;385:1737–49
examples:
  - source: vitaldb/medcalc output; preventr agrees to the whole number
    cases:
      - {score: 114.1919, values: {sex: female, age_years: 50, creatinine_mg_dl: 0.5}}
      - {score: 105.6634, values: {sex: female, age_years: 50, creatinine_mg_dl: 0.69}}
      - {score: 105.2976, values: {sex: female, age_years: 50, creatinine_mg_dl: 0.7}}
      - {score: 103.5204, values: {sex: female, age_years: 50, creatinine_mg_dl: 0.71}}
      - {score: 109.4612, values: {sex: female, age_years: 18, creatinine_mg_dl: 0.8}}
      - {score: 50.2347, values: {sex: female, age_years: 65, creatinine_mg_dl: 1.2}}
      - {score: 10.1397, values: {sex: female, age_years: 90, creatinine_mg_dl: 4.0}}
      - {score: 117.6028, values: {sex: male, age_years: 50, creatinine_mg_dl: 0.6}}
      - {score: 104.4007, values: {sex: male, age_years: 50, creatinine_mg_dl: 0.89}}
      - {score: 104.049, values: {sex: male, age_years: 50, creatinine_mg_dl: 0.9}}
      - {score: 102.6785, values: {sex: male, age_years: 50, creatinine_mg_dl: 0.91}}
      - {score: 111.8823, values: {sex: male, age_years: 18, creatinine_mg_dl: 1.0}}
      - {score: 51.3457, values: {sex: male, age_years: 65, creatinine_mg_dl: 1.5}}
      - {score: 8.3274, values: {sex: male, age_years: 90, creatinine_mg_dl: 6.0}}
