# Real data: the GUSTO-I trial (N Engl J Med 1993;329:673), in Steyerberg's teaching version.
# It is `gusto` in the R package predtools. Write it out, and add `--data FILE`:
#   write.csv(predtools::gusto, "gusto.csv", row.names = FALSE, na = "")
name: gusto
description: Death within 30 days of a heart attack, developed outside the United States.

data:
  table: data/gusto.csv

variables:
  american: regl IN (1, 7, 9, 10, 11, 12, 14, 15)
  heart_rate: nullif(pulse, 0)
  pressure: nullif(sysbp, 0)

cohort:
  development_only:
    outside the United States: NOT american

outcome:
  event: day30 = 1
  window: 30d

features: [age, sex, Killip, heart_rate, pressure, miloc, pmi, ste, ttr, height, weight, dia, htn, smk, pan, fam, prevcvd, prevcabg, tx]

algorithm: [linear, lightgbm]

baseline:
  name: TIMI risk index
  points: heart_rate * pow(age / 10, 2) / pressure

validation:
  external:
    united_states:
      table: data/gusto.csv
      cohort:
        development_only:
          in the United States: american

thresholds:
  top_tenth: {top: 0.1}

subgroups: [sex, {older: age >= 75}]
