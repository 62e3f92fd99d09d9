"""Checking that the source holds what the variables are drawn from."""

from collections.abc import Iterator

from riskops.cohort.events.facts import FactTable
from riskops.cohort.events.index_times import IndexTimes
from riskops.cohort.events.plan import EventsPlan
from riskops.core.findings import MAX_SET_ASIDE, Finding, FindingCode
from riskops.core.masking import show_count
from riskops.sources.events import EventSource, is_icd


def absent_column(name: str) -> Finding:
    message = f"The data has no `{name}`, so it is missing for every row."
    return Finding.of(FindingCode.COLUMN_ABSENT, message)


def check_facts(plan: EventsPlan, facts: FactTable | None, times: IndexTimes) -> Iterator[Finding]:
    yield from (absent_column(c.name) for c in plan.facts if not (facts and facts.has(c)))
    if facts and (nearly := facts.nearly_listed(times.subject)):
        message = (
            f"{show_count(nearly)} ids in the table of facts differ from the records' only by "
            "leading zeros, a final .0 or letter case. Export them alike."
        )
        yield Finding.blocking(FindingCode.IDS_WRITTEN_DIFFERENTLY, message, nearly)
    elif facts and len(times) and (share := facts.share_listed(times.subject)) < 0.5:
        message = f"The table of facts lists only {share:.0%} of the rows' patients. Check its ids."
        yield (Finding.of if share else Finding.blocking)(FindingCode.TABLE_UNLINKED, message)


def check_code_families(plan: EventsPlan) -> Iterator[Finding]:
    for name in (family.measure.name for family in plan.by_code if not family.labels):
        message = f"`{name}` has no code that 11 patients share, so it is empty."
        yield Finding.of(FindingCode.NO_COMMON_CODE, message)


def check_diagnosis_codes(plan: EventsPlan, source: EventSource) -> Iterator[Finding]:
    """Lists of ICD codes alone miss the diagnoses that are coded only in SNOMED."""
    only_icd = {
        name.split(".")[0]
        for name, concept in plan.concepts.items()
        if concept.patterns and all(map(is_icd, concept.patterns)) and not concept.mapped
    }
    share = source.share_without_icd if only_icd else 0
    if share > MAX_SET_ASIDE and source.mapped_diagnoses([]) is None:
        yield Finding.blocking(
            FindingCode.CODES_UNMAPPED,
            f"{share:.0%} of the diagnoses have no ICD code, so `{min(only_icd)}` and any other "
            "list of ICD codes would miss them. Load the ICD's rows of `concept` and "
            "`concept_relationship`, or add SNOMED's codes under `codes` or `descendants_of`.",
        )
