"""Choosing and counting the codes of a `by_code` variable."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from riskops.cohort.events.aggregates import finished, measure_sql, seen_sql
from riskops.cohort.events.codes import read_code_table
from riskops.cohort.events.index_times import IndexTimes
from riskops.cohort.events.plan import CodeFamily, Measure
from riskops.cohort.events.tagged import TaggedEvents
from riskops.core.codes import Matcher, code_key
from riskops.core.masking import SMALLEST_COUNT
from riskops.core.settings import Settings
from riskops.sources.events import Code, EventSource
from riskops.spec.variables import Aggregate

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_FLAT_SYSTEMS = frozenset(
    {"SNOMED", "RXNORM", "RXNORM EXTENSION", "LOINC", "CVX", "OMOP", "OMOP EXTENSION", "VISIT"}
)
"""The first digits of these codes mean nothing."""


def resolve_family(
    measure: Measure, stated: Aggregate, source: EventSource, settings: Settings
) -> CodeFamily:
    groups = source.classes(stated.ancestor) if stated.ancestor else None
    if stated.mapping:
        groups = defaultdict(list)
        columns = read_code_table(settings.expand(stated.mapping), "code", "group")
        for code, group in zip(*columns, strict=True):
            groups[group].append(code)
    fields = {"measure": measure, "max_codes": stated.by_code, "prefix": stated.prefix}
    return CodeFamily.model_validate(fields | {"groups": groups})


class CodeCounter:
    """Runs one family's queries."""

    def __init__(self, family: CodeFamily) -> None:
        self._family = family
        self._matcher = Matcher(family.groups or {})
        self._slots = {code_key(label): slot for slot, label in enumerate(family.labels)}

    def choose(self, tagged: TaggedEvents, times: IndexTimes) -> CodeFamily:
        """Choose the labels that most patients have. A rare one could point to a patient."""
        codes = (tagged.source.codes[entry] for entry in tagged.codes[self._family.measure.tag])
        spelt = {code_key(label): label for code in codes for label in self._labels_of(code)}
        keys = sorted(spelt)
        seen = self._seen(tagged, times, {key: slot for slot, key in enumerate(keys)})
        commonest = tagged.source.db.run(
            f"""SELECT slot FROM {seen} GROUP BY slot
            HAVING count(DISTINCT subject) >= {SMALLEST_COUNT}
            ORDER BY count(DISTINCT subject) DESC, slot LIMIT {self._family.max_codes}"""
        )
        return self._family.narrowed([spelt[keys[slot]] for (slot,) in sorted(commonest)])

    def count(self, tagged: TaggedEvents, times: IndexTimes) -> "csr_array":
        from scipy.sparse import csr_array

        measure = self._family.measure
        sql = f"""SELECT row::INTEGER, slot, {tagged.counting(measure_sql(measure))}
            FROM {self._seen(tagged, times, self._slots)} GROUP BY row, slot"""
        row, slot, cells = (column.to_numpy() for column in tagged.source.db.table(sql).columns)
        shape = (len(times), len(self._family.labels))
        matrix = csr_array((finished(measure, cells), (row, slot)), shape)
        matrix.eliminate_zeros()
        return matrix

    def _labels_of(self, code: Code) -> list[str]:
        """A prefix is of the source's own code, and only of one that has a hierarchy."""
        if self._family.groups is not None:
            return sorted(self._matcher.labels(code.names))
        if self._family.prefix is None:
            return [code.code] if code.is_mapped else []
        system, slash, own = (code.source_code or code.code).rpartition("/")
        if system.upper() in _FLAT_SYSTEMS and not self._family.cuts_any_code:
            return [code.code] if code.is_mapped else []
        return [system + slash + own.replace(".", "")[: self._family.prefix]]

    def _seen(self, tagged: TaggedEvents, times: IndexTimes, slots: dict[str, int]) -> str:
        measure = self._family.measure
        pairs = [
            (entry, slots[key])
            for entry in tagged.codes[measure.tag]
            for key in set(map(code_key, self._labels_of(tagged.source.codes[entry])))
            if key in slots
        ]
        columns = np.array(pairs, dtype=np.int32).reshape(-1, 2).T.copy()
        coded = tagged.source.db.register("coded", pa.table(list(columns), ["code_id", "slot"]))
        within, lag = measure.window
        window = f"{tagged.numbers[measure.tag]} AS tag, {within} AS within, {lag} AS lag"
        windows = f"(SELECT *, {window} FROM {coded})"
        return seen_sql(tagged, measure.view, times.relation, windows, ", code_id")


def count_all(
    counters: Sequence[CodeCounter], tagged: TaggedEvents, times: IndexTimes
) -> "csr_array | None":
    blocks = [counter.count(tagged, times) for counter in counters]
    if not blocks:
        return None
    from scipy.sparse import hstack

    return hstack(blocks, format="csr") if len(blocks) > 1 else blocks[0]
