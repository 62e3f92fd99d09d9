"""The report's tables and plots. They hold only aggregates, with small counts masked."""

import html
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from evidently.core.metric_types import DataframeValue, get_default_render
from evidently.widgets import CounterData, GraphData, counter, header_text, plotly_graph

from riskops.core.arrays import Floats
from riskops.core.masking import SMALLEST_COUNT, show_count
from riskops.evidence.characteristics import format_number
from riskops.evidence.evidence import Evidence
from riskops.evidence.labels import show_estimate
from riskops.evidence.profile import Histogram
from riskops.monitoring.alerts import Alert
from riskops.monitoring.results import WindowResults
from riskops.stats.estimate import Estimate
from riskops.stats.performance import Estimates

_HALF_WIDTH, _FULL_WIDTH = 1, 2
_MAX_BARS = 25
_BANDS = 10
_LAYOUT = {"margin": {"t": 30, "r": 10, "l": 50}, "legend": {"orientation": "h", "y": 1.1}}
_OVERALL = {
    "auroc": "AUROC",
    "oe_ratio": "Observed over expected",
    "calibration_slope": "Slope",
    "brier": "Brier score",
}
_DECISIONS = {
    "share_flagged": "Flagged",
    "ppv": "PPV",
    "sensitivity": "Sensitivity",
    "net_benefit": "Net benefit",
    "net_benefit_treat_all": "Of treating all",
}


def script_safe(text: str) -> str:
    """Evidently writes its data into a script element, which `</` or `<!` could end."""
    return text.replace("</", "<\u200b/").replace("<!", "<\u200b!")


def summary(title: str, results: WindowResults, alerts: Sequence[Alert]) -> list[Any]:
    progress = results.progress
    counters = {
        "Alerts": str(len(alerts)) if alerts or results.is_checked else "Too little data",
        "Rows in the window": show_count(results.rows),
        "Outcomes judged": show_count(progress.judged),
        "Still waiting": show_count(progress.waiting),
        "Never arrived": show_count(progress.overdue),
    }
    cells = [CounterData(label, value) for label, value in counters.items()]
    parts = [header_text(label=title), counter(counters=cells)]
    for alert in alerts:
        parts.append(_alert(alert))
    parts += _table("Notes", [""], [[note] for note in results.notes])
    return [*parts, *_calibration_by_period(results)]


def _alert(alert: Alert) -> Any:
    """A table would show only its first few rows, so each alert has a widget."""
    heading = f"Alert {alert.id or ''}".strip() + f" ({alert.kind}): {alert.variable}"
    facts = [f"part of incident {alert.incident}"] * (alert.incident != alert.id)
    facts += [f"{alert.size:.1f} times its limit"] if alert.size else []
    facts += [f"acknowledged by {alert.acknowledged_by}"] * (alert.status == "acknowledged")
    cell = CounterData(script_safe(alert.message.replace("`", "")), "")
    return counter(title=script_safe(" · ".join([heading, *facts])), counters=[cell])


def _calibration_by_period(results: WindowResults) -> Iterator[Any]:
    if not (results.periods and results.min_factor):
        return
    data, shapes, dashed = [], [], {"dash": "dash", "color": "#9aa5b1", "width": 1}
    for version in dict.fromkeys(period.version for period in results.periods):
        own = [period for period in results.periods if period.version == version]
        lower, y, upper = np.array([(p.lower, p.oe_ratio, p.upper) for p in own]).T
        data.append(
            {
                "name": f"Version {version}",
                "mode": "lines+markers",
                "x": [str(p.first + (p.last - p.first) / 2) for p in own],
                "y": y.tolist(),
                "text": [f"{p.first} to {p.last}" for p in own],
                "error_y": {"array": (upper - y).tolist(), "arrayminus": (y - lower).tolist()},
            }
        )
        start = str(own[0].first)
        label = {
            "text": f"Version {version}",
            "textposition": "end",
            "textangle": 0,
            "xanchor": "left",
            "yanchor": "top",
        }
        shapes.append({"x0": start, "x1": start, "yref": "paper", "y0": 0, "y1": 1, "label": label})
    for limit in (1 / results.min_factor, results.min_factor):
        label = {"text": f"Limit {limit:.2f}", "textposition": "start"}
        shapes.append({"xref": "paper", "x0": 0, "x1": 1, "y0": limit, "y1": limit, "label": label})
    layout = {
        "shapes": [shape | {"type": "line", "line": dashed} for shape in shapes],
        "xaxis": {"title": {"text": "Index time"}, "type": "date"},
    }
    title = "Observed over expected events by period, with 95% intervals"
    yield _plot(title, data, layout, _FULL_WIDTH)


def expected_performance(metrics: dict[str, float]) -> list[Any]:
    return _table(
        "Expected from the risks alone. This assumes that they are still calibrated",
        ["Metric", "Expected"],
        [(name, f"{value:.3f}") for name, value in metrics.items()],
    )


def performance(periods: dict[str, Evidence]) -> Iterator[Any]:
    """The first period is the whole, and any other is its latest part."""
    (period, evidence), *latest = periods.items()
    groups = (
        {"Everyone": evidence}
        | {f"Only {dates}": part for dates, part in latest}
        | {
            f"{name}: {level}": part
            for name, levels in evidence.subgroups.items()
            for level, part in levels.items()
        }
    )
    yield from _table(
        f"Performance, {period}, with 95% intervals",
        ["Patients", "Rows", "Events", *_OVERALL.values()],
        [
            [name, show_count(part.rows), show_count(part.events), *_cells(part.model, _OVERALL)]
            for name, part in groups.items()
        ],
    )
    yield from _table(
        f"At each threshold, {period}",
        ["Threshold", "Patients", *_DECISIONS.values()],
        [
            [threshold, name, *_cells(estimates, _DECISIONS)]
            for name, part in groups.items()
            for threshold, estimates in part.thresholds.items()
        ],
    )
    yield from _table(
        "Against the baseline and the challenger, on the same patients",
        ["Other", "Rows", "Model's AUROC", "Other's AUROC", "Difference", "In Brier score"],
        [
            [
                name,
                show_count(pair.rows),
                *(_cells(side, ["auroc"])[0] for side in (pair.model, pair.baseline)),
                *_cells(pair.difference, ["auroc", "brier"]),
            ]
            for name, pair in evidence.baselines.items()
        ],
    )


def calibration_plot(points: list[tuple[float, Estimate]], period: str) -> Iterator[Any]:
    if not points:
        return
    x, seen = zip(*points, strict=True)
    lower, y, upper = np.array([(e.lower, e.estimate, e.upper) for e in seen]).T
    top = float(max(*x, *upper))
    bars = {"array": (upper - y).tolist(), "arrayminus": (y - lower).tolist()}
    ideal = {"x": [0, top], "y": [0, top], "mode": "lines", "line": {"color": "#9aa5b1"}}
    data = [
        ideal | {"name": "Ideal"},
        {"name": "Observed", "x": x, "y": y.tolist(), "error_y": bars},
    ]
    axes = {"xaxis": "Predicted risk", "yaxis": "Observed risk"}
    yield _plot(
        f"Calibration, {period}", data, {k: {"title": {"text": v}} for k, v in axes.items()}
    )


def histogram(h: Histogram, counts: Floats) -> Any:
    reference = np.array(h.shares)
    if h.kind == "category":
        names = ["rare or new", *h.levels]
    elif h.edges:
        inside = reference[2:-1]
        band = ((np.cumsum(inside) - inside / 2) / inside.sum() * _BANDS).astype(np.int64)
        firsts = np.unique(band, return_index=True)[1]
        edges = [*np.array(h.edges)[firsts], h.edges[-1]]
        names = [
            "below",
            *(f"{format_number(a)} to {format_number(b)}" for a, b in pairwise(edges)),
            "above",
        ]
        starts = [0, 1, *(2 + firsts), h.width - 1]
        reference, counts = np.add.reduceat(reference, starts), np.add.reduceat(counts, starts)
    else:
        names = ["no", "yes"] if h.width == 3 else ["present"]
    current = counts / counts.sum()
    larger = np.maximum(reference, current * (counts >= SMALLEST_COUNT))
    kept = [i for i in np.sort(np.argsort(-larger)[:_MAX_BARS]).tolist() if larger[i]]
    # A small bin is left blank, and the rest are too coarse for it to be had by subtraction.
    now = [None if counts[i] < SMALLEST_COUNT else float(f"{current[i]:.2g}") for i in kept]
    bars = {"Development": (reference[kept].round(4).tolist(), "#9aa5b1"), "Now": (now, "#1f6feb")}
    ticks = [html.escape(["missing", *names][i]) for i in kept]
    data = [
        {"type": "bar", "name": name, "y": y, "marker": {"color": colour}}
        for name, (y, colour) in bars.items()
    ]
    axis = {"tickvals": list(range(len(kept))), "ticktext": ticks, "automargin": True}
    if any(0 < counts[i] < SMALLEST_COUNT for i in kept):
        axis["title"] = {"text": f"Bars of under {SMALLEST_COUNT} rows are left out"}
    return _plot(h.name, data, {"xaxis": axis, "yaxis": {"tickformat": ".0%"}})


def _plot(title: str, data: Any, layout: dict[str, Any], size: int = _HALF_WIDTH) -> Any:
    widget = plotly_graph(graph_data=GraphData(script_safe(title), data, _LAYOUT | layout))
    widget.size = size
    return widget


def _cells(estimates: Estimates, names: Iterable[str]) -> list[str]:
    return [show_estimate(estimates.get(name)) for name in names]


def _table(title: str, headers: list[str], rows: Sequence[Sequence[str]]) -> list[Any]:
    if not rows:
        return []
    cells = pd.DataFrame([[script_safe(cell) for cell in row] for row in rows], columns=headers)
    return get_default_render(title, DataframeValue(value=cells, display_name=title))
