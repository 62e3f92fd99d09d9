"""Concepts with their code lists resolved, and matching codes against them."""

import hashlib
from collections.abc import Mapping, Sequence

from riskops.cohort.events.plan import CodeSet
from riskops.core.codes import Matcher
from riskops.core.errors import DataError
from riskops.core.findings import Finding, FindingCode
from riskops.core.settings import Settings
from riskops.sources.events import Code, EventSource, is_icd
from riskops.sources.tables.columns import Column, read_column
from riskops.sources.tables.raw import read_table
from riskops.spec.concepts import ConceptRules, Member
from riskops.spec.data import FileOptions


def resolve_concept(
    concept: Member, source: EventSource, settings: Settings, findings: list[Finding]
) -> CodeSet:
    """Write out the codes that a concept takes from a file or from the vocabulary."""
    patterns = list(concept.codes)
    if concept.file:
        patterns += read_code_table(settings.expand(concept.file), "code")[0]
    patterns += [f"{root}*" for root in concept.descendants_of if root.upper().startswith("ICD")]
    if roots := [root for root in concept.descendants_of if not root.upper().startswith("ICD")]:
        found = source.descendants(roots)
        patterns += [code for family in found.values() for code in family]
        for root in roots:
            if root not in found:
                message = f"The vocabulary has no `{root}`, so it has no descendants."
                findings.append(Finding.blocking(FindingCode.CODE_NOT_IN_VOCABULARY, message))
    patterns += source.kinds_of_visit(patterns)
    chooses_codes = concept.codes or concept.file or concept.descendants_of
    return CodeSet(
        **{key: getattr(concept, key) for key in ConceptRules.model_fields},
        patterns=tuple(dict.fromkeys(patterns)) if chooses_codes else ("*",),
        excepted=concept.except_,
        mapped=_mapped(patterns, concept.except_, source),
        domain=concept.domain,
        stated=digest(concept),
    )


def _mapped(patterns: list[str], excepted: Sequence[str], source: EventSource) -> tuple[str, ...]:
    icd = list(filter(is_icd, patterns))
    if not icd or not source.share_without_icd:
        return ()
    left_out = set(source.mapped_diagnoses(list(filter(is_icd, excepted))) or ())
    return tuple(code for code in source.mapped_diagnoses(icd) or () if code not in left_out)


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
        self._mapped = Matcher({name: concept.mapped for name, concept in concepts.items()})
        self._excepted = Matcher({name: concept.excepted for name, concept in concepts.items()})

    def concepts(self, code: Code) -> set[str]:
        found = self._chosen.labels(code.names)
        if not any(map(is_icd, code.names)):
            found |= self._mapped.labels(code.names)
        found = {name for name in found if self._concepts[name].domain in (None, code.domain)}
        return found and found - self._excepted.labels(code.names)
