# What every version must meet to be approved, or rolled back to. A spec's gates add to these.
gates:
  better than chance: model.auroc.lower > 0.55
  # Calibration fails only when the whole interval lies outside 0.8 to 1.25, so a sound model
  # is not refused for the wide intervals of a small cohort.
  risks not clearly too high or low: model.oe_ratio.upper >= 0.8 AND model.oe_ratio.lower <= 1.25
  risks not clearly too extreme or timid: >-
    model.calibration_slope.upper >= 0.8 AND model.calibration_slope.lower <= 1.25

# A version that is clearly worse than its baseline or the champion has a blocking finding, and is
# refused unless its spec accepts that. To allow no exception, add `worse_than_baseline` or
# `worse_than_champion` to `refuse`.
#
# Runs that are never approved: on made-up records, with cut-down validation, and on case-control
# data without a correction for the true prevalence.
refuse: [synthetic_data, quick, uncorrected_sampling]
