"""Signs that a table's load broke off, or ran twice."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from riskops.cohort.events.index_times import IndexTimes
from riskops.cohort.events.tagged import TaggedEvents
from riskops.core.findings import Finding, FindingCode
from riskops.core.masking import show_count

_MIN_RUN, _MIN_RUN_SHARE, _MIN_COVERAGE = 50, 0.05, 0.5
_PATIENTS, _MIN_OCCASIONS = 200, 100


def check_coverage(tagged: TaggedEvents, times: IndexTimes) -> Iterator[Finding]:
    """A file in order of patients that is cut short leaves a run of ids without any event."""
    source = tagged.source
    patients = times.table["subject"].combine_chunks().unique()  # They are in order.
    tables = sorted({code.table for code in source.codes})
    if len(patients) < 2 * _MIN_RUN or len(tables) < 2:
        return
    numbers = [tables.index(code.table) for code in source.codes]
    places = source.db.register(
        "places", pa.table({"code_id": range(len(numbers)), "place": numbers})
    )
    seen = source.db.table(
        f"SELECT DISTINCT place, subject FROM {tagged.sql} JOIN {places} USING (code_id)"
    )
    for place in sorted(seen["place"].unique().to_pylist()):
        own = seen["subject"].filter(pc.equal(seen["place"], place))
        has = np.flatnonzero(pc.is_in(patients, own).to_numpy(zero_copy_only=False))
        run = int(np.diff([-1, *has, len(patients)]).max()) - 1
        is_long = run >= max(_MIN_RUN, _MIN_RUN_SHARE * len(patients))
        if is_long and len(has) >= max(_MIN_RUN, _MIN_COVERAGE * (len(patients) - run)):
            yield Finding.blocking(
                FindingCode.PATIENTS_MISSING,
                f"In `{tables[place]}`, {show_count(run)} patients with neighbouring ids have no "
                "event that the variables read, though most others do. Its export may have "
                "broken off, or lost a file.",
                run,
            )


def check_loaded_twice(tagged: TaggedEvents) -> Iterator[Finding]:
    """Under new ids the rows differ, but then hardly any event stands alone."""
    db, tags = tagged.source.db, list(tagged.numbers)
    if "record" not in db.types(tagged.sql):
        return
    counted = f"FROM {tagged.sql} WHERE record IS NOT NULL"
    some = db.materialize(
        "some", f"SELECT DISTINCT subject FROM ({counted} LIMIT 20000) LIMIT {_PATIENTS}"
    )
    doubled = db.run(
        f"""SELECT tag FROM (SELECT tag, count(*) AS n {counted} AND subject IN (FROM {some})
            GROUP BY tag, code_id, subject, time)
        GROUP BY tag HAVING count(*) >= {_MIN_OCCASIONS} AND avg(n % 2) < 0.02 ORDER BY tag"""
    )
    for (number,) in doubled[:1]:
        yield Finding.blocking(
            FindingCode.COPIED_ROWS,
            f"Nearly every event of `{tags[number][-1]}` is there twice, in rows that differ, as "
            "if its table was loaded twice under new ids. Export it again.",
        )
