"""Faults among tagged events that have one right reading. Each repair gives new events."""

from dataclasses import replace

import pyarrow as pa

from riskops.cohort.events.plan import DEATH, Tag
from riskops.cohort.events.tagged import TaggedEvents
from riskops.core.findings import Finding, FindingCode
from riskops.core.masking import show_count
from riskops.core.timestamps import DAY, FOREVER, day_sql, earliest_sql
from riskops.sources.events import is_open_sql

Repaired = tuple[TaggedEvents, list[Finding]]

_OPEN_STAY_HOLDS = 60 * DAY
"""A stay that begins later than this after an open one is taken to be another."""
_AFTER_DEATH = 60 * DAY
"""Results and paperwork can follow a death by this long."""
_SAMPLE = 500_000
_STAYS = pa.schema(
    dict.fromkeys(("tag", "code_id", "concept"), pa.int32()) | {"is_named": pa.bool_()}
)


def without_repeats(tagged: TaggedEvents) -> Repaired:
    """Rows that are equal in every column count once."""
    db = tagged.source.db
    if not any("record" in parts for parts in tagged.tagger.reads.values()):
        return tagged, []
    query = f"SELECT hash(tag, record) AS each FROM {tagged.sql} WHERE record IS NOT NULL"
    hashes = db.table(query).column(0).to_numpy().copy()
    hashes.sort()  # Several times faster than counting distinct values.
    shared = hashes[1:][hashes[1:] == hashes[:-1]]
    if not len(shared):
        return tagged, []
    listed = db.register("shared", pa.table({"each": shared}))
    is_shared = f"hash(tag, record) IN (FROM {listed})"
    once = db.materialize(
        "once",
        f"""SELECT * FROM {tagged.sql} WHERE {is_shared}
        QUALIFY row_number() OVER (PARTITION BY tag, code_id, record) = 1""",
    )
    rows, records, repeated = db.run(
        f"SELECT count(*), count(DISTINCT (tag, record)), count(DISTINCT record) FROM {once}"
    )[0]
    message = (
        f"{show_count(repeated)} events are on record more than once, as equal rows or as one "
        "code mapped to two. Each counts once."
    )
    sql = f"(FROM {tagged.sql} WHERE NOT {is_shared} UNION ALL FROM {once})"
    repaired = replace(tagged, sql=sql, shares_records=rows > records)
    return repaired, [Finding.repaired(FindingCode.DUPLICATE_ROWS, message, repeated)]


def has_lookalikes(tagged: TaggedEvents) -> bool:
    """Whether, among the first events that are counted, two are of one code, time and value."""
    columns = tagged.source.db.types(tagged.sql)
    if "record" not in columns:
        return False
    parts = ", ".join(n for n in ("tag", "code_id", "subject", "time", "value") if n in columns)
    first = f"SELECT {parts} FROM {tagged.sql} WHERE record IS NOT NULL LIMIT {_SAMPLE}"
    query = f"SELECT count(*) > count(DISTINCT hash({parts})) FROM ({first})"
    return bool(tagged.source.db.run(query)[0][0])


def with_stays_joined(tagged: TaggedEvents) -> Repaired:
    """Within one concept, stays that overlap are one stay.

    In a concept that takes every kind of visit, only those that last overnight are stays.
    """
    db, stay_codes = tagged.source.db, _stay_codes(tagged)
    if not stay_codes or not tagged.source.knows_ends:
        return tagged, []
    listed = db.register("stays", pa.table(list(zip(*stay_codes, strict=True)), schema=_STAYS))
    is_stay = f"""coalesce(time > {-FOREVER} AND concept IS NOT NULL
        AND (is_named OR {day_sql("end_time")} > {day_sql("time")}), false)"""
    events = f"{tagged.sql} LEFT JOIN {listed} USING (tag, code_id)"
    is_open = is_open_sql("time", "end_time")
    in_closed = f"time < max({earliest_sql('end_time')}) FILTER (NOT {is_open}) OVER earlier"
    # Visits of one kind that all lack an end were written without one, and are not nested.
    in_open = f"""time < max(time) FILTER ({is_open}) OVER earlier + {_OPEN_STAY_HOLDS}
        AND NOT ({is_open} AND code_id = arg_max(code_id, time) FILTER ({is_open}) OVER earlier)"""
    in_order = "PARTITION BY tag, concept, subject ORDER BY time, end_time DESC"
    marked = f"""(SELECT *, coalesce({in_closed} OR ({in_open}), false) AS is_within
        FROM {events} WHERE {is_stay}
        WINDOW earlier AS ({in_order} ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING))"""
    query = f"SELECT count(DISTINCT (subject, time, code_id)) FROM {marked} WHERE is_within"
    if not (within := db.run(query)[0][0]):
        return tagged, []
    end, length = "max(end_time) OVER stay", f"(end_time - time) / {DAY}"
    whole = {
        "end_time": end,
        "covered_until": end,
        "result_available_at": "max(result_available_at) OVER stay",
        "text": "arg_max_null(text, coalesce(end_time, time)) OVER stay",
        "value": f"""CASE WHEN abs(value - {length}) < 1e-9 THEN ({end} - time) / {DAY}
            ELSE value END""",
    }
    columns = db.types(tagged.sql)
    joined = ", ".join(f"{whole.get(name, name)} AS {name}" for name in columns)
    table = db.materialize(
        "joined",
        f"""SELECT {joined} FROM (
            SELECT *, count(*) FILTER (NOT is_within) OVER ({in_order}, is_within
                ROWS UNBOUNDED PRECEDING) AS number FROM {marked})
        WINDOW stay AS (PARTITION BY tag, concept, subject, number) QUALIFY NOT is_within""",
    )
    others = f"SELECT {', '.join(columns)} FROM {events} WHERE NOT {is_stay}"
    message = f"{show_count(within)} stays begin during another of the same concept, and join it."
    finding = Finding.repaired(FindingCode.OVERLAPPING_STAYS, message, within)
    return replace(tagged, sql=f"({others} UNION ALL FROM {table})"), [finding]


def _stay_codes(tagged: TaggedEvents) -> list[tuple[int, int, int, bool]]:
    """Rows for `_STAYS`."""
    tagger, rows = tagged.tagger, []
    for tag, members in tagger.members.items():
        for entry in tagged.codes[tag]:
            if (code := tagged.source.codes[entry]).domain == "visit":
                found = tagger.concepts_of(code)
                place = next(i for i, name in enumerate(members) if name in found)
                is_named = tagger.concepts[members[place]].patterns != ("*",)
                rows.append((tagged.numbers[tag], entry, place, is_named))
    return rows


def without_refuted_deaths(tagged: TaggedEvents, index: Tag | None) -> Repaired:
    """A date of death is wrong if an index event comes long after it."""
    db, dying = tagged.source.db, tagged.codes[DEATH]
    if not index or not dying:
        return tagged, []
    deaths = db.materialize(
        "deaths",
        f"""SELECT subject, time, EXISTS (FROM {tagged.of(index)} i
            WHERE i.subject = d.subject AND i.time > d.time + {_AFTER_DEATH}) AS is_refuted
        FROM {tagged.of(DEATH)} d WHERE time > {-FOREVER}""",
    )
    if not (refuted := db.run(f"SELECT count(*) FROM {deaths} WHERE is_refuted")[0][0]):
        return tagged, []
    patients = db.run(f"SELECT count(DISTINCT subject) FROM {tagged.of(index)}")[0][0]
    sql = f"""(FROM {tagged.sql} e WHERE NOT (code_id IN ({", ".join(map(str, dying))})
        AND EXISTS (FROM {deaths} d WHERE is_refuted
            AND d.subject = e.subject AND d.time = e.time)))"""
    message = (
        f"{show_count(refuted)} patients have an index event over 60 days after their date of "
        "death, so that date is not used. Correct it, or list a placeholder under `missing`."
    )
    finding = Finding.set_aside(FindingCode.IMPOSSIBLE_DATE, message, refuted, patients)
    return replace(tagged, sql=sql), [finding]
