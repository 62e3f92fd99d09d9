"""Concepts with their code lists resolved, and matching codes against them."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from riskops.cohort.events.plan import CodeSet
from riskops.core.errors import DataError
from riskops.core.findings import Finding, FindingCode
from riskops.core.names import matches
from riskops.core.settings import Settings
from riskops.sources.events import Code, EventSource
from riskops.sources.tables.columns import Column, read_column
from riskops.sources.tables.raw import read_table
from riskops.spec.concepts import ConceptRules, Member
from riskops.spec.data import FileOptions

_BARE_ICD = re.compile(r"(?:.*/)?[a-z]\d\w\.[\w*]*|e?\d{3}\.[\d*]*")


def code_key(code: str) -> str:
    """What two spellings of a code share. An ICD code is the same with or without its dot."""
    key = code.strip().casefold()
    if "." in key and ("icd" in key or _BARE_ICD.fullmatch(key)):
        return key.replace(".", "")
    return key


class Matcher:
    """Finds the labels whose patterns fit a code."""

    def __init__(self, patterns: Mapping[str, Iterable[str]]) -> None:
        self._exact: dict[str, set[str]] = defaultdict(set)
        self._prefixes: dict[str, set[str]] = defaultdict(set)
        self._others = []
        for label, each in patterns.items():
            for pattern in map(code_key, each):
                if "*" in pattern[:-1]:
                    self._others.append((pattern, label))
                elif pattern.endswith("*"):
                    self._prefixes[pattern[:-1]].add(label)
                else:
                    self._exact[pattern].add(label)
        self._lengths = set(map(len, self._prefixes))

    def labels(self, code: Code) -> set[str]:
        found: set[str] = set()
        for key in map(code_key, code.names):
            found.update(self._exact.get(key, ()))
            for length in self._lengths:
                found.update(self._prefixes.get(key[:length], ()))
            found.update(label for pattern, label in self._others if matches(pattern, key))
        return found


def resolve_concept(
    concept: Member, source: EventSource, settings: Settings, findings: list[Finding]
) -> CodeSet:
    """Write out the codes that a concept takes from a file or from the vocabulary."""
    patterns = list(concept.codes)
    if concept.file:
        patterns += read_code_table(settings.expand(concept.file), "code")[0]
    if concept.descendants_of:
        found = source.descendants(concept.descendants_of)
        patterns += [code for family in found.values() for code in family]
        for root in concept.descendants_of:
            if root not in found:
                message = f"The vocabulary has no `{root}`, so it has no descendants."
                findings.append(Finding.of(FindingCode.CODE_NOT_IN_VOCABULARY, message))
    chooses_codes = concept.codes or concept.file or concept.descendants_of
    return CodeSet(
        **{key: getattr(concept, key) for key in ConceptRules.model_fields},
        patterns=tuple(dict.fromkeys(patterns)) if chooses_codes else ("*",),
        excepted=concept.except_,
        domain=concept.domain,
        stated=digest(concept),
    )


def digest(concept: Member) -> str:
    return hashlib.sha256(concept.model_dump_json(exclude_defaults=True).encode()).hexdigest()[:16]


def read_code_table(file: str, *columns: str) -> list[list[str]]:
    raw = read_table(file, FileOptions())
    cells = [read_column(raw, Column(name=n, kind="text"), FileOptions()) for n in columns]
    for name, column in zip(columns, cells, strict=True):
        if column.null_count:
            raise DataError(f"{raw.place(name, column.to_pylist().index(None))} is empty.")
    return [column.to_pylist() for column in cells]


class ConceptMatcher:
    """Finds the concepts that a code belongs to."""

    def __init__(self, concepts: Mapping[str, CodeSet]) -> None:
        self._concepts = concepts
        self._chosen = Matcher({name: concept.patterns for name, concept in concepts.items()})
        self._excepted = Matcher({name: concept.excepted for name, concept in concepts.items()})

    def concepts(self, code: Code) -> set[str]:
        found = self._chosen.labels(code)
        found = {name for name in found if self._concepts[name].domain in (None, code.domain)}
        return found and found - self._excepted.labels(code)
