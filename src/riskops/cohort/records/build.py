"""The cohort of a source of records."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from riskops.cohort.attrition import Attrition
from riskops.cohort.dataset import DataMark, Dataset, Rows
from riskops.cohort.holdout import split_holdout
from riskops.cohort.records.aggregates import Aggregator
from riskops.cohort.records.audit import check_matches, check_units, check_values
from riskops.cohort.records.by_code import run_all
from riskops.cohort.records.compiler import RecordsCompiler
from riskops.cohort.records.definition import RecordsDefinition
from riskops.cohort.records.facts import FactTable
from riskops.cohort.records.index import Points
from riskops.cohort.records.taggers import index_reads, landmark_tagger, variable_tagger
from riskops.cohort.records.tagging import Tagged, Tagger
from riskops.core.errors import SpecError
from riskops.core.masking import show_count
from riskops.sources.records import open_records
from riskops.sources.records.base import Records
from riskops.sources.records.clock import DAY
from riskops.spec import Spec
from riskops.spec.cohort import Index
from riskops.spec.data import TableData
from riskops.spec.records_checks import source_faults

_LOOKS_AHEAD = {
    "last": "The index is each patient's last event, which can be known only by looking ahead.",
    "random": "The index is drawn from all of each patient's events, which looks ahead.",
}
_CASE_CONTROL = (
    "This is a case-control design, which looks ahead: cases are indexed by their outcome, and "
    "controls by never having it. Its risks are not those of patients met in practice, and its "
    "discrimination is likely too high."
)


def records_dataset(spec: Spec, trained: RecordsDefinition | None = None) -> Dataset:
    """With `trained`, the variables are those of that model."""
    data = spec.data
    assert not isinstance(data, TableData)
    if problems := [spec.problem(path, message) for path, message in source_faults(spec)]:
        raise SpecError(problems)
    facts = FactTable(data.facts) if data.facts else None
    with open_records(data) as records:
        compiler = RecordsCompiler(spec, records, facts, trained)
        draft, warnings = compiler.draft, compiler.warnings
        reads = [*index_reads(draft.index, draft.outcome), *compiler.outcome.reads]
        tagger = landmark_tagger(draft.concepts, reads, data.known)
        landmarks, units = _audited(tagger, records, compiler, for_points=False)
        points = draft.points(landmarks, by_outcome=True)
        points.offer(records)
        tagger = variable_tagger(draft.concepts, draft.all_measures, data.known)
        tagged, more_units = _audited(tagger, records, compiler, for_points=True)

        attrition = _apply_criteria(draft, tagged, points, facts)
        points = points.take(attrition.narrow())
        outcomes, parts = compiler.outcome.read(landmarks, points, attrition, warnings)
        kept = attrition.narrow()
        points = points.take(kept)

        inputs = draft.inputs(tagged, points, Aggregator(draft.measures), facts)
        values, membership = draft.derive(pa.table(inputs), {})
        rows = Rows(points.id, points.subject, points.index_time, values, membership)
        if draft.by_code and not trained:
            development = split_holdout(spec, rows.patients, rows.index_time)[0]
            points.take(np.flatnonzero(development)).offer(records)
            draft = draft.changed(by_code=tuple(f.chosen_on_points(tagged) for f in draft.by_code))
            points.offer(records)
        matrix = run_all(draft.by_code, tagged, len(points))
        definition = trained or compiler.for_scoring(draft, units | more_units)
        coded = tuple(variable for family in draft.by_code for variable in family.variables)
        features = set(definition.features)
        if matrix is not None and (columns := [i for i, v in enumerate(coded) if v in features]):
            rows = replace(
                rows, sparse=matrix if len(columns) == len(coded) else matrix[:, columns]
            )
        warnings += [
            *records.warnings,
            *_design_warnings(draft.index, points),
            *_gaps(draft, facts, points),
        ]
        marks: dict[DataMark, object] = {
            "synthetic_data": records.is_synthetic,
            "uncorrected_sampling": draft.index.cases,
        }
        return Dataset(
            definition=definition,
            rows=rows,
            outcomes=outcomes[kept],
            attrition=tuple(attrition.steps),
            variables=values.select(list(compiler.kinds)),
            parts={name: part[kept] for name, part in parts.items()},
            queries=tuple(filter(None, [*records.db.queries, draft.program.sql])),
            warnings=tuple(dict.fromkeys(warnings)),
            marks=tuple(mark for mark, applies in marks.items() if applies),
            coded=None if matrix is None else (coded, matrix),
        )


def _audited(
    tagger: Tagger, records: Records, compiler: RecordsCompiler, for_points: bool
) -> tuple[Tagged, dict[str, str]]:
    """The events, and the one unit of each concept that states none."""
    tagged = tagger.with_every_concept().tag(records, for_points)
    units = check_units(tagged)
    needs_death = "death" in compiler.draft.outcome or for_points
    compiler.warnings += [
        *check_values(tagged),
        *check_matches(tagged, needs_death),
    ]
    return tagged, units


def _apply_criteria(
    draft: RecordsDefinition, tagged: Tagged, points: Points, facts: FactTable | None
) -> Attrition:
    rule = draft.index.rule
    attrition = Attrition(
        f"index times ({'every' if rule == 'first_eligible' else rule})", len(points)
    )
    unfit = draft.unfit(points)
    unfit["not under observation"] |= points["closed"] < points["t"]
    for reason, fails in unfit.items():
        attrition.remove_if_any(reason, fails)
    if draft.criteria:
        attrition.apply(draft.criteria, draft.criteria_values(tagged, points, facts))
    if rule == "first_eligible":
        attrition.remove("not the patient's first eligible", ~points.first_of_each(attrition.kept))
    return attrition


def _design_warnings(index: Index, points: Points) -> Iterator[str]:
    if index.cases:
        yield _CASE_CONTROL
    if index.rule in _LOOKS_AHEAD:
        yield f"{_LOOKS_AHEAD[index.rule]} Results may not hold for patients met in practice."
    if early := int((points["known"] > points["t"]).sum()):
        yield (
            f"For {show_count(early)} rows the index event was not yet known at the index time, so "
            "the design looks ahead. That is fair only for planned events, such as a booked scan."
        )


def _gaps(draft: RecordsDefinition, facts: FactTable | None, points: Points) -> Iterator[str]:
    for column in draft.facts:
        if not (facts and facts.has(column)):
            yield f"The data has no `{column.name}`, so it is missing for every row."
    if facts and len(points) and (share := facts.share_listed(points.subject)) < 0.5:
        yield f"The table of facts lists only {share:.0%} of the rows' patients. Check its ids."
    if 0 < (ageless := points.table["birth"].null_count) < len(points):
        yield f"For {show_count(ageless)} rows no birth is on record, so `age` is missing."
    # A birth known only by its year is put in July, so a newborn's may follow the index time.
    ahead = pc.subtract(points.table["birth"], points.table["t"])
    if unborn := pc.sum(pc.greater(ahead, 366 * DAY)).as_py():
        yield (
            f"For {show_count(unborn)} rows the birth is after the index time, so `age` is "
            "negative. Check the century of the dates of birth."
        )
    for family in draft.by_code:
        if not family.labels:
            yield f"`{family.measure.name}` has no code that 11 patients share, so it is empty."
