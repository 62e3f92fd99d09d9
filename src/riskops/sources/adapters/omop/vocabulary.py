"""OMOP's vocabulary tables."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from riskops.core.errors import DataError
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


# Extracts often leave these out of `concept`.
COMMON = {
    9201: Term("Visit", "IP", "Inpatient Visit"),
    9202: Term("Visit", "OP", "Outpatient Visit"),
    9203: Term("Visit", "ER", "Emergency Room Visit"),
    262: Term("Visit", "ERIP", "Emergency Room and Inpatient Visit"),
    8507: Term("Gender", "M", "MALE"),
    8532: Term("Gender", "F", "FEMALE"),
    8515: Term("Race", "2", "Asian"),
    8516: Term("Race", "3", "Black or African American"),
    8527: Term("Race", "5", "White"),
    38003563: Term("Ethnicity", "Hispanic", "Hispanic or Latino"),
    38003564: Term("Ethnicity", "Not Hispanic", "Not Hispanic or Latino"),
}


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
        if not self._has_ancestry():
            raise DataError(
                f"{self._database.db.origin} has no rows in `concept_ancestor`, so descendants "
                "cannot be found. Load that table, or list the codes."
            )
        families = self.families(roots.values())
        terms = self.terms(id_ for family in families.values() for id_ in family)
        found: dict[str, list[str]] = defaultdict(list)
        for label, root in roots.items():
            for id_ in sorted(families[root]):
                found[label] += [terms[id_].full_code] if id_ in terms else []
                found[label] += [f"OMOP/{id_}"] if id_ < LOCAL_IDS or id_ not in terms else []
        return dict(found)

    def _has_ancestry(self) -> bool:
        table = self._database.find("concept_ancestor")
        first = table and self._database.fetch(f"SELECT 1 AS one FROM {table[0]} LIMIT 1")
        return bool(first and self._database.db.run(f"FROM {first}"))
