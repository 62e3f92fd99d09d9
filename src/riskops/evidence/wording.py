"""Figures as people read them, alike in the report, the registry and the terminal."""

from riskops.stats.estimate import Estimate

LABELS = {
    "auroc": "AUROC",
    "brier": "Brier score",
    "oe_ratio": "Observed / expected",
    "calibration_intercept": "Calibration intercept",
    "calibration_slope": "Calibration slope",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "PPV",
    "npv": "NPV",
    "share_flagged": "Share flagged",
}


def show_estimate(figure: Estimate | None) -> str:
    if not figure:
        return "-"
    interval = "" if figure.lower is None else f" ({figure.lower:.3f} to {figure.upper:.3f})"
    return f"{figure.estimate:.3f}{interval}"
