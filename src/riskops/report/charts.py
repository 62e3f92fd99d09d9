"""Each of the report's plots."""

import numpy as np

from riskops.evidence.curves import CurveData, Curves, Plots
from riskops.evidence.explanations import FeatureEffect
from riskops.model.cutoffs import Cutoff
from riskops.model.tuning import CurvePoint, SearchResult
from riskops.report.svg import Axis, Plot


def _sides(plots: Plots) -> list[tuple[str, Curves]]:
    first_baseline = [("baseline", plots.baseline)] if plots.baseline else []
    return [*first_baseline, ("model", plots.paired)]


def _share(label: str, *values: float) -> Axis:
    return Axis.spanning(label, [0, *(values or [1])], percent=True)


def roc(plots: Plots) -> Plot:
    plot = Plot("ROC curve", _share("False positive rate (1 - specificity)"), _share("Sensitivity"))
    plot.line([0, 1], [0, 1], "guide")
    for style, curves in _sides(plots):
        plot.line(curves.roc.x, curves.roc.y, style)
    return plot


def precision(plots: Plots) -> Plot:
    top = max(curves.precision.y.max() for _, curves in _sides(plots))
    plot = Plot("Precision-recall curve", _share("Sensitivity (recall)"), _share("PPV", top))
    plot.line([0, 1], [plots.rate] * 2, "guide")
    for style, curves in _sides(plots):
        plot.line(curves.precision.x, curves.precision.y, style)
    return plot


def calibration(curves: Curves, style: str = "model") -> Plot:
    smooth, deciles = curves.calibration, curves.deciles
    assert smooth and smooth.band and deciles
    top = max(smooth.x.max(), deciles.x.max(), deciles.y.max())
    plot = Plot("Calibration", _share("Predicted risk", top), _share("Observed risk", top))
    plot.band(smooth.x, *smooth.band, style)
    plot.line([0, 1], [0, 1], "guide")
    plot.line(smooth.x, smooth.y, style)
    plot.dots(deciles.x, deciles.y, style)
    return plot


def risk_histogram(plots: Plots) -> Plot:
    ends, shares = plots.risk_histogram.x, plots.risk_histogram.y
    plot = Plot("Risks", _share("Predicted risk", ends[-1]), _share("Share of rows", shares.max()))
    plot.bars(ends - ends[0] / 2, shares, 0.85 * ends[0], "model")
    return plot


def net_benefit(plots: Plots, cutoffs: dict[str, Cutoff]) -> Plot:
    x = Axis.spanning("Risk threshold", [0, plots.treat_all.x[-1]], percent=True)
    y = Axis.spanning("Net benefit per 1,000", [0, 1000 * plots.rate])
    plot = Plot("Decision curves", x, Axis(y.label, -y.high / 10, y.high, y.ticks))
    plot.line([0, 1], [0, 0], "none")
    plot.line(plots.treat_all.x, 1000 * plots.treat_all.y, "guide")
    for cutoff in cutoffs.values():
        plot.line([cutoff.risk] * 2, [-y.high, y.high], "marker")
    for style, curves in _sides(plots):
        if curves.net_benefit:
            plot.line(curves.net_benefit.x, 1000 * curves.net_benefit.y, style)
    return plot


def incidence(lines: dict[str, CurveData], in_days: bool) -> Plot:
    end = max(line.x[-1] for line in lines.values())
    unit, label = (365.25, "Years") if in_days and end > 730 else (1, "Days" if in_days else "Time")
    y = _share("Cumulative incidence", *(line.y[-1] for line in lines.values()))
    plot = Plot("Incidence by risk group", Axis.spanning(label, [0, end / unit]), y)
    for group, line in lines.items():
        plot.line(line.x / unit, line.y, f"group{group}")
    return plot


def dependence(feature: FeatureEffect, features: list[FeatureEffect]) -> Plot:
    """All of `features` share one scale, so that their sizes can be compared by eye."""
    everything = [0, *(value for each in features for value in each.dependence.values())]
    labels, values = list(feature.dependence), np.array(list(feature.dependence.values()))
    y = Axis.spanning("Mean SHAP value", everything)
    slant = max(map(len, labels)) * len(labels) > 44
    plot = Plot(feature.name, Axis.of_labels(labels), y, height=260, slant=slant)
    places = np.arange(len(labels))
    for style, rows in (("up", values > 0), ("down", values <= 0)):
        plot.bars(places[rows], values[rows], min(0.7, len(labels) / 7), style)
    return plot


def trials(search: SearchResult, metric: str) -> Plot:
    scored = [trial for trial in search.trials if trial.score is not None]
    x = Axis.spanning("Trial", [0, max(len(search.trials), 5)])
    plot = Plot("Trials", x, Axis.spanning(metric, [trial.score or 0 for trial in scored]))
    for trial in scored:
        style = "up" if trial == search.best else "model" if trial.state == "complete" else "faint"
        plot.dots([trial.number + 1], [trial.score or 0], style)
    return plot


def learning(points: list[CurvePoint]) -> Plot:
    sizes, areas = np.array(sorted((point.size, point.auroc) for point in points)).T
    x = Axis.spanning(points[0].axis.capitalize(), [0, *sizes])
    plot = Plot("Learning curve", x, Axis.spanning("Held-out AUROC", areas))
    plot.line(sizes, areas, "model")
    plot.dots(sizes, areas, "model")
    return plot
