"""One patient's events and the values drawn from them, for the user's own terminal."""

from datetime import datetime, timedelta
from typing import Any

import numpy as np
import pyarrow.compute as pc

from riskops.cohort.events.compiler import EventsCompiler
from riskops.cohort.events.executor import Executor
from riskops.cohort.events.facts import FactTable
from riskops.cohort.events.followed import with_followed
from riskops.cohort.events.plan import Tag
from riskops.cohort.events.tagged import TaggedEvents
from riskops.cohort.events.tagger import Tagger
from riskops.cohort.events.tagging import tag_events
from riskops.core.errors import DataError
from riskops.core.frozen import Frozen
from riskops.core.settings import Settings
from riskops.core.timestamps import DAY, FOREVER
from riskops.sources.adapters import open_source
from riskops.spec import Spec
from riskops.spec.data import TableData

_SHOWN = {"end_time", "value", "text"}


class IndexRow(Frozen):
    index_time: str
    standing: str
    values: dict[str, Any]


class Timeline(Frozen):
    events: list[dict[str, Any]]
    rows: list[IndexRow]


def build_timeline(spec: Spec, subject: str, settings: Settings) -> Timeline:
    """The events that the spec's concepts match. Nothing of this is stored."""
    data = spec.data
    if isinstance(data, TableData):
        raise DataError("A timeline needs patient records, and this spec reads a table.")
    facts = FactTable(data.facts, settings, spec.data.time_zone) if data.facts else None
    with open_source(data, settings, [subject]) as source:
        if not source.codes:
            raise DataError("The records hold no event of that patient.")
        compiler = EventsCompiler(spec, source, settings, facts, None)
        draft = compiler.draft.changed(by_code=())
        executor = Executor(draft, settings, facts)
        times = executor.index_times(executor.anchor_events(source), by_outcome=True)
        times = times.take(np.flatnonzero(pc.equal(times.subject, subject)))
        rows = executor.rows(executor.variable_events(source, times), times)
        each = zip(
            times["t"].tolist(),
            rows.membership.reason.to_pylist(),
            rows.values.select(list(compiler.kinds)).drop_columns("index_time").to_pylist(),
            strict=True,
        )
        reads: dict[Tag, set[str]] = {(name,): _SHOWN for name in draft.concepts}
        shown = Tagger("shown", draft.concepts, reads, data.known)
        return Timeline(
            events=_events(with_followed(tag_events(shown, source))),
            rows=[
                IndexRow(
                    index_time=_show(t), standing=reason or "meets the criteria", values=values
                )
                for t, reason, values in each
            ],
        )


def _events(tagged: TaggedEvents) -> list[dict[str, Any]]:
    tags, codes = list(tagged.numbers), tagged.source.codes
    found = tagged.source.db.run(
        f"""SELECT time, code_id, value, text, end_time, available_at,
            list(DISTINCT tag ORDER BY tag)
        FROM {tagged.sql} WHERE time IS NOT NULL GROUP BY ALL ORDER BY ALL"""
    )
    return [
        {
            "time": _show(time),
            "code": codes[entry].code,
            "concepts": ", ".join(tags[n][0] for n in numbers if len(tags[n]) == 1),
            "value": value,
            "text": text,
            "end": _show(end_time) if end_time not in (time, None) else "",
            "known": _show(known) if known != time else "",
        }
        for time, entry, value, text, end_time, known, numbers in found
    ]


def _show(time: int) -> str:
    if abs(time) >= FOREVER:
        return "not yet" if time > 0 else "always"
    moment = datetime(1970, 1, 1) + timedelta(microseconds=time)
    return str(moment if (time + 1) % DAY else moment.date())
