"""Metrics as people read them, alike in the report, the registry and the terminal."""

from riskops.stats.estimate import Estimate

LABELS = {
    "auroc": "AUROC",
    "average_precision": "Average precision",
    "harrell_c": "Harrell's C",
    "uno_c": "Uno's C",
    "brier": "Brier score",
    "scaled_brier": "Scaled Brier score",
    "observed_risk": "Observed risk",
    "mean_risk": "Mean predicted risk",
    "oe_ratio": "Observed / expected",
    "calibration_intercept": "Calibration intercept",
    "calibration_slope": "Calibration slope",
    "cox_slope": "Cox slope",
    "ici": "ICI",
    "e50": "E50",
    "e90": "E90",
    "ece": "ECE",
    "nri": "Continuous NRI",
    "nri_events": "NRI, events",
    "nri_non_events": "NRI, non-events",
    "idi": "IDI",
    "share_flagged": "Share flagged",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "PPV",
    "npv": "NPV",
    "f1": "F1",
    "events_missed": "Events missed",
    "net_benefit": "Net benefit",
    "net_benefit_treat_all": "Net benefit of treating all",
    "net_benefit_minus_treat_all": "Gain over treating all",
    "net_benefit_minus_baseline": "Gain over the baseline",
    "number_needed_to_evaluate": "Number to evaluate for each event",
    "stays_caught": "Stays caught",
    "lead_time_days": "Mean lead time, days",
    "alerts_per_patient_day": "Alerts per patient-day",
}
REPORTED = tuple(
    name for name in LABELS if name not in ("nri", "nri_events", "nri_non_events", "idi")
)
"""Not NRI and IDI, which reward a mere stretching of the baseline's risks."""
HEADLINE = ("auroc", "harrell_c", "brier", "oe_ratio", "calibration_slope")
"""The statistics for a summary."""

CAUTIONS = {
    "synthetic_data": "It was trained on made-up records, so it says nothing about medicine.",
    "quick": "This was a quick run, with fewer folds and trials than the spec asks for.",
    "uncorrected_sampling": "Cases were oversampled and the risks were not corrected, so they run "
    "too high.",
}
"""For each mark that a version can have."""


def show_estimate(metric: Estimate | None) -> str:
    if not metric:
        return "-"
    interval = "" if metric.lower is None else f" ({metric.lower:.3f} to {metric.upper:.3f})"
    return f"{metric.estimate:.3f}{interval}"
