"""A page for clinicians: the patients in the cohort, highest risk first, with their reasons."""

from collections import Counter
from datetime import UTC, datetime, time
from typing import Any

import numpy as np
from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from riskops.cohort import Rows
from riskops.core.arrays import Floats
from riskops.evidence.labels import CAUTIONS
from riskops.model.risk_model import Scores
from riskops.serving.reasons import main_reasons
from riskops.serving.scorer import Scorer

MAX_PATIENTS = 5_000


class Worklist:
    """Takes scores piece by piece, and holds no more rows than the page will show."""

    def __init__(self, scorer: Scorer, days: str = "") -> None:
        self._scorer, self._days = scorer, days
        self._rows: list[Rows] = []
        self._risk: Floats = np.empty(0)
        self._flagged: Counter[str] = Counter()
        self._total = self._outside = 0

    def add(self, scores: Scores) -> None:
        inside = np.flatnonzero(scores.rows.membership.in_cohort.fill_null(True))
        self._total += len(inside)
        self._outside += len(scores.rows) - len(inside)
        self._flagged.update({name: int(f[inside].sum()) for name, f in scores.flags.items()})
        if len(inside):
            risk = np.append(self._risk, scores.risk[inside])
            highest = np.argsort(-risk, kind="stable")[:MAX_PATIENTS]
            self._rows = [Rows.joined([*self._rows, scores.rows.take(inside)]).take(highest)]
            self._risk = risk[highest]

    def page(self) -> str:
        scorer = self._scorer
        # The page shares the style sheet of /docs.
        loader = ChoiceLoader([PackageLoader(__package__), PackageLoader("riskops.serving.http")])
        pages = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
        pages.filters |= {"percent": _percent, "shown": _shown}
        return pages.get_template("worklist.html").render(
            version=scorer.version,
            spec=scorer.bundle.spec,
            outcome=scorer.bundle.spec.outcome,
            cutoffs=scorer.model.cutoffs,
            days=self._days,
            cautions=[CAUTIONS[mark] for mark in scorer.bundle.record.marks],
            total=self._total,
            outside=self._outside,
            flagged=self._flagged,
            entries=self._entries(self._rows[0]) if self._rows else [],
            made=f"{datetime.now(UTC):%Y-%m-%d %H:%M}",
        )

    def _entries(self, rows: Rows) -> list[dict[str, Any]]:
        scores = self._scorer.score(rows)
        columns = {
            "subject": rows.subject.to_pylist(),
            "index_time": rows.index_time.to_pylist(),
            "flags": scores.flag_names,
            "reasons": main_reasons(self._scorer.model, rows),
        }
        return [
            entry | {name: cells[i] for name, cells in columns.items()} | {"id": entry["id"] or ""}
            for i, entry in enumerate(scores.table().to_pylist())
        ]


def _percent(risk: float) -> str:
    return "<0.1%" if risk < 0.0005 else ">99.9%" if risk >= 0.9995 else f"{risk:.1%}"


def _shown(value: Any) -> str:
    if value is None or isinstance(value, bool):
        return {None: "missing", True: "yes", False: "no"}[value]
    if isinstance(value, datetime):
        is_a_date = value.time() in (time.min, time.max)
        return value.strftime("%Y-%m-%d" if is_a_date else "%Y-%m-%d %H:%M")
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return str(value)
