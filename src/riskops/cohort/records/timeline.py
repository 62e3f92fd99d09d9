"""One patient's events and the values drawn from them, for the user's own terminal."""

from datetime import datetime, timedelta
from typing import Any

import numpy as np
import pyarrow.compute as pc

from riskops.cohort.records.aggregates import Aggregator
from riskops.cohort.records.compiler import RecordsCompiler
from riskops.cohort.records.facts import FactTable
from riskops.cohort.records.tagging import Tag, Tagged, Tagger
from riskops.core.errors import DataError
from riskops.core.frozen import Frozen
from riskops.sources.records import open_records
from riskops.sources.records.clock import DAY, FOREVER
from riskops.spec import Spec
from riskops.spec.data import TableData

_SHOWN = {"finish", "value", "text"}


class IndexRow(Frozen):
    index_time: str
    standing: str
    values: dict[str, Any]


class Timeline(Frozen):
    events: list[dict[str, Any]]
    rows: list[IndexRow]


def timeline(spec: Spec, subject: str) -> Timeline:
    """The events that the spec's concepts match. Nothing of this is stored."""
    data = spec.data
    if isinstance(data, TableData):
        raise DataError("A timeline needs patient records, and this spec reads a table.")
    facts = FactTable(data.facts) if data.facts else None
    with open_records(data, [subject]) as records:
        if not records.codes:
            raise DataError("The records hold no event of that patient.")
        compiler = RecordsCompiler(spec, records, facts, None)
        draft = compiler.draft.changed(by_code=())
        points = draft.points(draft.landmarks(records, data.known), by_outcome=True)
        points = points.take(np.flatnonzero(pc.equal(points.subject, subject)))
        tagged = draft.events_for(points, records, data.known)
        inputs = draft.inputs(tagged, points, Aggregator(draft.measures), facts)
        rows = draft.rows_from(tagged, points, inputs, {})
        each = zip(
            points["t"].tolist(),
            rows.membership.reason.to_pylist(),
            rows.values.select(list(compiler.kinds)).drop_columns("index_time").to_pylist(),
            strict=True,
        )
        reads: dict[Tag, set[str]] = {(name,): _SHOWN for name in draft.concepts}
        shown = Tagger("shown", draft.concepts, reads, data.known)
        return Timeline(
            events=_events(shown.tag(records)),
            rows=[
                IndexRow(
                    index_time=_show(t), standing=reason or "meets the criteria", values=values
                )
                for t, reason, values in each
            ],
        )


def _events(tagged: Tagged) -> list[dict[str, Any]]:
    tags, codes = list(tagged.numbers), tagged.records.codes
    found = tagged.records.db.run(
        f"""SELECT time, code_id, value, text, finish, known, list(DISTINCT tag ORDER BY tag)
        FROM {tagged.sql} WHERE time IS NOT NULL GROUP BY ALL ORDER BY ALL"""
    )
    return [
        {
            "time": _show(time),
            "code": codes[entry].code,
            "concepts": ", ".join(tags[n][0] for n in numbers if len(tags[n]) == 1),
            "value": value,
            "text": text,
            "end": _show(finish) if finish != time else "",
            "known": _show(known) if known != time else "",
        }
        for time, entry, value, text, finish, known, numbers in found
    ]


def _show(time: int) -> str:
    if abs(time) >= FOREVER:
        return "not yet" if time > 0 else "always"
    moment = datetime(1970, 1, 1) + timedelta(microseconds=time)
    return str(moment if (time + 1) % DAY else moment.date())
