"""OMOP's vocabulary tables."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from riskops.core.codes import code_key
from riskops.core.errors import DataError
from riskops.sources.adapters.omop.icd_map import IcdMap, read_icd_map
from riskops.sources.engines.database import Filter, SourceDatabase

LOCAL_IDS = 2_000_000_000
"""Ids from here on mean something else at each site."""
_CONCEPT = dict.fromkeys(
    ("vocabulary_id", "concept_code", "concept_name", "concept_class_id"), "VARCHAR"
)
_ANCESTRY = {"ancestor_concept_id": "BIGINT", "descendant_concept_id": "BIGINT"}


class Term(NamedTuple):
    vocabulary: str
    code: str
    name: str

    @property
    def full_code(self) -> str:
        return f"{self.vocabulary}/{self.code}"


_BLACK = (
    "Black", "African American", "African", "Bahamian", "Barbadian", "Dominican",
    "Dominica Islander", "Haitian", "Jamaican", "Tobagoan", "Trinidadian", "West Indian",
)  # fmt: skip
# Extracts often leave these out of `concept`.
COMMON = {
    9201: Term("Visit", "IP", "Inpatient Visit"),
    9202: Term("Visit", "OP", "Outpatient Visit"),
    9203: Term("Visit", "ER", "Emergency Room Visit"),
    262: Term("Visit", "ERIP", "Emergency Room and Inpatient Visit"),
    8717: Term("CMS Place of Service", "21", "Inpatient Hospital"),
    8756: Term("CMS Place of Service", "22", "Outpatient Hospital"),
    8870: Term("CMS Place of Service", "23", "Emergency Room - Hospital"),
    8507: Term("Gender", "M", "MALE"),
    8532: Term("Gender", "F", "FEMALE"),
    8515: Term("Race", "2", "Asian"),
    8516: Term("Race", "3", "Black or African American"),
    8527: Term("Race", "5", "White"),
    38003563: Term("Ethnicity", "Hispanic", "Hispanic or Latino"),
    38003564: Term("Ethnicity", "Not Hispanic", "Not Hispanic or Latino"),
} | {38003598 + i: Term("Race", f"3.{i + 1:02}", name) for i, name in enumerate(_BLACK)}
_VISIT_KINDS = {
    "inpatient": (9201, 8717, 32037, 581379),
    "emergency": (9203, 8870),
    "outpatient": (9202, 8756, 581477),
}
"""Each setting's visit, and the commonest beneath it, for extracts with no `concept_ancestor`."""
_EMERGENCY_AND_INPATIENT = 262
_MAX_LOOKED_UP = 200


class Vocabulary:
    def __init__(self, database: SourceDatabase) -> None:
        self._database = database

    def _terms(self, chosen: Filter) -> dict[int, Term]:
        relation = self._database.select("concept", {"concept_id": "BIGINT"} | _CONCEPT, chosen)
        return {row[0]: Term(*row[1:4]) for row in self._database.db.run(f"FROM {relation}")}

    def terms(self, ids: Iterable[int | None]) -> dict[int, Term]:
        return COMMON | self._terms({"concept_id": list(set(filter(None, ids)))})

    def families(self, ids: Iterable[int]) -> dict[int, set[int]]:
        """The ids at or under each id."""
        found = {root: {root} for root in ids}
        chosen = {"ancestor_concept_id": list(found)}
        relation = self._database.select("concept_ancestor", _ANCESTRY, chosen)
        for root, descendant in self._database.db.run(f"FROM {relation}"):
            found[root].add(descendant)
        return found

    @cached_property
    def _visit_families(self) -> dict[str, set[int]]:
        families = self.families(id_ for ids in _VISIT_KINDS.values() for id_ in ids)
        return {
            kind: set().union(*map(families.__getitem__, ids)) for kind, ids in _VISIT_KINDS.items()
        }

    def settings(self) -> dict[str, set[int]]:
        """The ids of the visits in each setting."""
        found = self._visit_families
        return found | {"inpatient": found["inpatient"] | {_EMERGENCY_AND_INPATIENT}}

    def kinds_of_visit(self, codes: Sequence[str]) -> list[str]:
        named = {code.casefold() for code in codes}
        ids = {
            id_
            for kind, (top, *_) in _VISIT_KINDS.items()
            if named & {COMMON[top].full_code.casefold(), f"omop/{top}"}
            for id_ in self._visit_families[kind] - {top, _EMERGENCY_AND_INPATIENT}
        }
        return self._names(ids) if ids else []

    def has_any(self, patterns: Sequence[str]) -> bool:
        codes = [pattern.rstrip("*") for pattern in patterns[:_MAX_LOOKED_UP]]
        own = [code.partition("/")[2] for code in codes]
        dotted = [f"{code[:3]}.{code[3:]}" for code in own if "." not in code]
        found = COMMON | self._terms({"concept_code": own + dotted})
        return not {code_key(t.full_code) for t in found.values()}.isdisjoint(map(code_key, codes))

    def mapped_diagnoses(self, patterns: Sequence[str]) -> list[str] | None:
        if self._icd_map is None:
            return None
        return self._names(self._icd_map.targets(patterns))

    @cached_property
    def _icd_map(self) -> IcdMap | None:
        return read_icd_map(self._database)

    def _names(self, ids: set[int], terms: dict[int, Term] | None = None) -> list[str]:
        """Every name under which those concepts' events can come."""
        terms = terms or self.terms(ids)
        found = []
        for id_ in sorted(ids):
            if term := terms.get(id_):
                # The vocabulary holds no hierarchy for the ICD: its codes are their own.
                found.append(term.full_code + ("*" if term.vocabulary.startswith("ICD") else ""))
            if id_ < LOCAL_IDS or not term:
                found.append(f"OMOP/{id_}")
        return found

    def descendants(self, roots: Sequence[str]) -> dict[str, list[str]]:
        """A root is a concept id or a `VOCABULARY/code`."""
        named = self._terms({"concept_code": [root.partition("/")[2] for root in roots]})
        ids = {term.full_code.casefold(): id_ for id_, term in named.items()}
        wanted = {r: int(r) if r.isdecimal() else ids.get(r.casefold(), 0) for r in roots}
        return self._codes({root: id_ for root, id_ in wanted.items() if id_})

    def classes(self, name: str) -> dict[str, list[str]]:
        members = self._terms({"concept_class_id": [name]})
        if not members:
            raise DataError(f"The vocabulary has no class `{name}`. Try `ATC 3rd` or `Ingredient`.")
        return self._codes({term.full_code: id_ for id_, term in members.items()})

    def _codes(self, roots: dict[str, int]) -> dict[str, list[str]]:
        own = self.terms(roots.values())
        all_icd = all(i in own and own[i].vocabulary.startswith("ICD") for i in roots.values())
        if not all_icd and not self._has_ancestry():
            raise DataError(
                f"{self._database.db.origin} has no rows in `concept_ancestor`, so descendants "
                "cannot be found. Load that table, or list the codes."
            )
        families = self.families(roots.values())
        terms = self.terms(id_ for family in families.values() for id_ in family)
        return {label: self._names(families[root], terms) for label, root in roots.items()}

    def _has_ancestry(self) -> bool:
        table = self._database.find("concept_ancestor")
        first = table and self._database.fetch(f"SELECT 1 AS one FROM {table[0]} LIMIT 1")
        return bool(first and self._database.db.run(f"FROM {first}"))
