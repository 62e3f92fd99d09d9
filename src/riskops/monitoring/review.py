"""Every check of one window, with the figures that go beside them."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from riskops.artifact.bundle import Bundle
from riskops.core.arrays import Floats
from riskops.core.masking import SMALLEST_COUNT, masked, show_count
from riskops.evidence.assess import assess
from riskops.evidence.evidence import Evidence
from riskops.evidence.predictions import Flags, Levels, Predictions, has_enough_events
from riskops.evidence.profile import Histogram, Profile
from riskops.model.cutoffs import Cutoff
from riskops.monitoring.check_result import CheckResult
from riskops.monitoring.contrasts import Binned, Contrasts
from riskops.monitoring.decay import check_calibration, reaches_the_end
from riskops.monitoring.drift import LEAST_PATIENTS, LEAST_ROWS, check_variables
from riskops.monitoring.outcomes import OutcomeProgress, complete_enough
from riskops.monitoring.window import Window
from riskops.stats.discrimination import auroc
from riskops.stats.estimate import Estimate
from riskops.stats.numerics import numeric_context
from riskops.stats.sample import Sample
from riskops.stats.smooth import quantile_groups

TREATED = "treated because of a flag"
_EXPLAINED_ROWS = 1000


@dataclass
class Review:
    rows: int = 0
    is_checked: bool = False
    """Whether there were enough recent rows to check."""
    findings: list[CheckResult] = field(default_factory=list)
    counts: list[tuple[Histogram, Floats]] = field(default_factory=list)
    """The window's histogram of the risk, and of each variable with an alert."""
    expected: dict[str, float] = field(default_factory=dict)
    """What the recent risks imply, if they are calibrated."""
    progress: OutcomeProgress = field(default_factory=OutcomeProgress)
    evidence: Evidence | None = None
    curve: list[tuple[float, Estimate]] = field(default_factory=list)
    """The predicted and the observed risk, in groups of rising risk."""
    notes: list[str] = field(default_factory=list)

    @property
    def alarms(self) -> list[CheckResult]:
        """Those of the whole model first; then the variables, by their effect on the risk."""
        found = (each for each in self.findings if each.state == "alert")
        return sorted(found, key=lambda f: (f.effect is not None, -abs(f.effect or 0), -f.size))


@numeric_context()
def review(window: Window, bundle: Bundle) -> Review:
    result = Review(rows=int(window.recent.sum()), notes=list(window.notes))
    _check_recent(result, window, bundle)
    _check_outcomes(result, window, bundle)
    return result


def check_columns(
    result: Review, profile: Profile, columns: list[Floats], binned: Binned, least_shift: float
) -> list[tuple[int, CheckResult]]:
    """Check the variables and outputs, and keep the histograms that the report shows."""
    tests = Contrasts(profile, least_shift)
    results = tests.run(binned)
    found = list(check_variables(tests, results, columns, least_shift))
    shown = [len(profile.features), *(i for i, each in found if each.state == "alert")]
    for i in dict.fromkeys(shown):
        counts = results.counts[tests.starts[i] : tests.starts[i + 1]]
        result.counts.append((tests.histograms[i], counts))
    result.is_checked = True
    return found


def expected_performance(risk: Floats, cutoffs: dict[str, Cutoff]) -> dict[str, float]:
    """Each row counts as a case by its risk, and as a non-case by the rest."""
    sides = np.repeat([True, False], len(risk))
    area = auroc(sides, np.tile(risk, 2), np.concatenate([risk, 1 - risk]))
    figures = {"event rate": float(risk.mean()), "AUROC": area.value}
    for name, cutoff in cutoffs.items():
        positive = risk >= cutoff.risk
        if min(positive.sum(), (~positive).sum()) >= SMALLEST_COUNT:
            figures[f"PPV at {name}"] = float(risk[positive].mean())
            figures[f"sensitivity at {name}"] = float(risk[positive].sum() / risk.sum())
    return {name: figure for name, figure in figures.items() if np.isfinite(figure)}


def _check_recent(result: Review, window: Window, bundle: Bundle) -> None:
    model, profile = bundle.model, bundle.profile
    rows, risk = window.rows.take(np.flatnonzero(window.recent)), window.risk[window.recent]
    if len(rows) < LEAST_ROWS or len(np.unique(rows.patients)) < LEAST_PATIENTS:
        result.notes.append(too_little_data())
        return
    matrix = model.encoding.matrix(rows)
    flags = (model.cutoffs[h.name].flags(risk).astype(float) for h in profile.outputs[1:])
    columns: list[Floats] = [*matrix.dense.T, risk, *flags]
    binned = Binned.of(profile, columns, rows.patients, matrix.sparse)
    found = check_columns(result, profile, columns, binned, bundle.spec.monitoring.least_shift)
    effects = {}
    if any(each.state == "alert" for _, each in found):
        some = np.random.default_rng(0).permutation(len(rows))[:_EXPLAINED_ROWS]
        shap = model.predictor.contributions(matrix[some])
        moved = (shap.mean(axis=0) - profile.contributions) / max(shap.sum(axis=1).std(), 1e-9)
        places = [*range(len(profile.features)), *len(columns) + np.arange(len(profile.sparse))]
        effects = dict(zip(places, moved.tolist(), strict=True))
    result.findings += [replace(f, effect=effects.get(i), since=window.since) for i, f in found]
    result.expected = expected_performance(risk, model.cutoffs)


def too_little_data() -> str:
    return (
        f"Too little data to check the variables: that takes {LEAST_ROWS} new rows, from "
        f"{LEAST_PATIENTS} patients."
    )


def _check_outcomes(result: Review, window: Window, bundle: Bundle) -> None:
    known, times = window.known, window.rows.index_time.to_numpy(zero_copy_only=False)
    due = np.flatnonzero(window.closed & known.eligible)
    due = due[np.argsort(times[due], kind="stable")]
    arrived = known.arrived[due]
    rows = due[arrived & complete_enough(arrived)]
    if not reaches_the_end(known.outcomes[rows]):
        result.notes.append("Too few patients have been followed to the end of the window.")
        rows = rows[:0]
    result.progress = OutcomeProgress(
        judged=masked(len(rows)),
        waiting=masked(int((~window.closed).sum())),
        overdue=masked(int((~arrived).sum())),
        held_back=masked(int(arrived.sum()) - len(rows)),
    )
    if arrived.sum() > len(rows) and not arrived.all():
        result.notes.append(
            f"{show_count(result.progress.held_back)} outcomes are held back until 9 in 10 of "
            "the predictions around them have one. Send `none` for patients without an event."
        )
    if len(rows) < LEAST_ROWS:
        result.notes.append(f"Too few outcomes to judge calibration: that takes {LEAST_ROWS}.")
        return
    risk, treated = window.risk[rows], window.treated[rows]
    p = Predictions(
        sample=Sample.of(known.outcomes[rows], window.rows.patients[rows]),
        risk=risk,
        repeat=np.zeros(len(rows), dtype=np.int64),
        baselines=tuple(
            replace(b, points=b.points[rows], risk=b.risk[rows]) for b in window.comparators
        ),
        flags={n: Flags(c.flags(risk), c.risk, c.below) for n, c in bundle.model.cutoffs.items()},
        subgroups={name: levels[rows] for name, levels in window.subgroups.items()},
    )
    apart = {TREATED: Levels(("no", "yes"), treated * 1)} if treated.any() else {}
    result.evidence = assess(replace(p, subgroups=p.subgroups | apart))
    result.curve = list(_curve(p))
    if apart:
        result.notes.append(f"Patients {TREATED} are left out of the calibration test.")
    if not treated.all():
        when = None if np.isnat(times).any() else times[rows][~treated]
        least = bundle.spec.monitoring.least_miscalibration
        for each in check_calibration(p[~treated], least, when):
            result.findings.append(each)
            if (each.state, each.variable) == ("unsure", "risk") and each.size >= 1:
                result.notes.append(f"{each.text} So far, chance could explain that.")


def _curve(p: Predictions) -> Iterator[tuple[float, Estimate]]:
    """Tenths of risk, each merged with the next until it has enough cases and non-cases."""
    tenths, first = quantile_groups(p.risk, 10, p.sample.sampling), 0
    for last in range(10):
        rows, rest = (tenths >= first) & (tenths <= last), p.sample.event[tenths > last]
        if has_enough_events(p.sample.event[rows]) and (not len(rest) or has_enough_events(rest)):
            part, first = p.sample[rows], last + 1
            if observed := part.incidence().proportion(part.clusters, len(part)):
                yield float(p.risk[rows].mean()), observed
