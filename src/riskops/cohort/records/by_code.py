"""`by_code`: a sparse variable for each of the commonest codes, or groups of codes."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
import pyarrow as pa

from riskops.cohort.definition import Feature
from riskops.cohort.records.aggregates import Measure, seen_sql
from riskops.cohort.records.codes import Matcher, code_key, read_code_table
from riskops.cohort.records.tagging import Tagged
from riskops.core.frozen import Frozen
from riskops.core.masking import SMALLEST_COUNT
from riskops.sources.records.base import Code, Records
from riskops.spec.variables import Aggregate

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class ByCode(Frozen):
    measure: Measure
    most: int
    prefix: int | None = None
    groups: dict[str, tuple[str, ...]] | None = None
    """The codes in each group, if they are grouped by ancestor or by a file."""
    labels: tuple[str, ...] = ()
    """The codes or groups that were chosen."""

    @classmethod
    def stated(cls, measure: Measure, stated: Aggregate, records: Records) -> Self:
        groups = records.classes(stated.ancestor) if stated.ancestor else None
        if stated.mapping:
            groups = defaultdict(list)
            for code, group in zip(*read_code_table(stated.mapping, "code", "group"), strict=True):
                groups[group].append(code)
        fields = {"measure": measure, "most": stated.by_code, "prefix": stated.prefix}
        return cls.model_validate(fields | {"groups": groups})

    @property
    def variables(self) -> list[Feature]:
        name, kind = self.measure.name, self.measure.kind
        return [Feature(name=f"{name}_{label}", kind=kind, sparse=True) for label in self.labels]

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self.groups or {})

    @cached_property
    def _slots(self) -> dict[str, int]:
        return {code_key(label): slot for slot, label in enumerate(self.labels)}

    def _labels_of(self, code: Code) -> list[str]:
        """A prefix is of the source's own code, since those of SNOMED mean nothing."""
        if self.groups is not None:
            return sorted(self._matcher.labels(code))
        if self.prefix is None:
            return [] if code.code == "OMOP/0" else [code.code]
        system, slash, own = (code.source_code or code.code).rpartition("/")
        return [system + slash + own.replace(".", "")[: self.prefix]]

    def _seen(self, tagged: Tagged, slots: dict[str, int]) -> str:
        pairs = [
            (entry, slots[key])
            for entry in tagged.codes[self.measure.tag]
            for key in set(map(code_key, self._labels_of(tagged.records.codes[entry])))
            if key in slots
        ]
        columns = np.array(pairs, dtype=np.int32).reshape(-1, 2).T.copy()
        tagged.records.db.put("coded", pa.table(list(columns), names=["code_id", "slot"]))
        within, lag = self.measure.window
        window = f"{tagged.numbers[self.measure.tag]} AS tag, {within} AS within, {lag} AS lag"
        return seen_sql(tagged, self.measure.reach, f"(SELECT *, {window} FROM coded)", ", code_id")

    def chosen_on_points(self, tagged: Tagged) -> Self:
        """Choose the labels that most patients have. A rare one could point to a patient."""
        codes = (tagged.records.codes[entry] for entry in tagged.codes[self.measure.tag])
        spelt = {code_key(label): label for code in codes for label in self._labels_of(code)}
        keys = sorted(spelt)
        seen = self._seen(tagged, {key: slot for slot, key in enumerate(keys)})
        commonest = tagged.records.db.run(
            f"""SELECT slot FROM {seen} GROUP BY slot
            HAVING count(DISTINCT subject) >= {SMALLEST_COUNT}
            ORDER BY count(DISTINCT subject) DESC, slot LIMIT {self.most}"""
        )
        return self.narrowed([spelt[keys[slot]] for (slot,) in sorted(commonest)])

    def narrowed(self, labels: Sequence[str]) -> Self:
        groups = self.groups and {label: self.groups[label] for label in labels}
        kept = {"measure": self.measure, "most": self.most, "prefix": self.prefix}
        return self.model_validate(kept | {"groups": groups, "labels": labels})

    def run(self, tagged: Tagged, size: int) -> "csr_array":
        from scipy.sparse import csr_array

        sql = f"""SELECT row::INTEGER, slot, {self.measure.sql}
            FROM {self._seen(tagged, self._slots)} GROUP BY row, slot"""
        found = tagged.records.db.table(sql)
        row, slot, cells = (column.to_numpy() for column in found.columns)
        matrix = csr_array((self.measure.finished(cells), (row, slot)), (size, len(self.labels)))
        matrix.eliminate_zeros()
        return matrix


def run_all(families: Sequence[ByCode], tagged: Tagged, size: int) -> "csr_array | None":
    blocks = [family.run(tagged, size) for family in families if family.labels]
    if not blocks:
        return None
    from scipy.sparse import hstack

    return hstack(blocks, format="csr") if len(blocks) > 1 else blocks[0]
