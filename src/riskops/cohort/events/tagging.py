"""Setting aside the events that a tagger reads, each under the tags that it belongs to."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import pyarrow as pa

from riskops.cohort.events.plan import Tag
from riskops.cohort.events.storing import EventStore
from riskops.cohort.events.tagged import RESULTS, TaggedEvents
from riskops.cohort.events.tagger import Tagger
from riskops.cohort.events.values import VALUE_RULES, conversion
from riskops.core.timestamps import FOREVER
from riskops.sources.adapter import DURATIONS
from riskops.sources.events import LONGEST_STAY, EventSource

_MATCH = pa.schema(
    dict.fromkeys(("tag", "code_id", "test", "reading"), pa.int32())
    | dict.fromkeys(("code", "unit", "answer"), pa.string())
    | dict.fromkeys(("is_condition", "is_stay", "is_death", "reads_end", "is_counted"), pa.bool_())
    | {"lookback": pa.int64()}
    | VALUE_RULES
)


def tag_events(tagger: Tagger, source: EventSource, near: str | None = None) -> TaggedEvents:
    """With `near`, which is `IndexTimes.reach`, only the events that those could see."""
    numbers = {tag: i for i, tag in enumerate(tagger.members)}
    tagged = TaggedEvents(source, tagger, numbers, is_near_index_times=near is not None)
    tests: dict[Tag, int] = {}
    readings: dict[str, int] = {}
    matches, keys, chosen = [], [], {}
    for i, code in enumerate(source.codes):
        found = tagger.concepts_of(code)
        for tag in {tag for name in found for tag in tagger.tags_of.get(name, ())}:
            names_ = tuple(name for name in tagger.members[tag] if name in found)
            always = any(tagger.concepts[name].where is None for name in names_)
            name = next((name for name in names_ if name in tagger.valued), names_[0])
            test = -1 if always else tests.setdefault(names_, len(tests))
            rules = conversion(tagger.concepts[name] if name in tagger.valued else None, code)
            reading = readings.setdefault(name, len(readings))
            is_stay, read = code.domain == "visit", tagger.parts_read[tag]
            described = (
                *(code.code, code.unit or None, code.answer),
                *(code.domain == "condition", is_stay, code.domain == "death"),
                bool(read & (DURATIONS | RESULTS if is_stay else DURATIONS)),
                "record" in read,
            )
            span = max(tagger.lookback.get(name, 2 * FOREVER) for name in names_)
            span += LONGEST_STAY if is_stay else 0  # It may lie within an earlier stay.
            matches.append((tagged.numbers[tag], i, test, reading, *described, span, *rules))
            keys.append(code.key)
            tagged.codes[tag].append(i)
            chosen[i] = code
    matched = source.db.register("matches", _matches(matches, keys, len(source.keys)))
    needs = set().union(*tagger.reads.values(), *(tagger.fields(n) for t in tests for n in t))
    if tagger.valued:
        needs |= {"value", "text"}
    if any((tagger.concepts[name].known or tagger.known) == "visit_end" for name in readings):
        needs.add("visit_end")
    events = source.events(list(chosen.values()), needs)
    on = " AND ".join(f"e.{key} = m.key_{i}" for i, key in enumerate(source.keys))
    store = EventStore(tagger, source, tests, readings, {code.domain for code in chosen.values()})
    return replace(tagged, sql=store.store(events, matched, on if matches else "false", near))


def _matches(rows: list[tuple[Any, ...]], keys: Iterable[tuple[Any, ...]], width: int) -> pa.Table:
    if not rows:
        return _MATCH.empty_table()
    columns = [pa.array(c, f.type) for c, f in zip(zip(*rows, strict=True), _MATCH, strict=True)]
    columns += map(pa.array, zip(*keys, strict=True))
    return pa.table(columns, names=[*_MATCH.names, *(f"key_{i}" for i in range(width))])
