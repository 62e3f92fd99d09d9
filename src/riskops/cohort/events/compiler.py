"""From a spec and its records to a plan that holds every variable."""

from collections.abc import Iterable

from riskops.cohort.compiler import Compiler, describe_features
from riskops.cohort.events.by_code import resolve_family
from riskops.cohort.events.codes import digest, resolve_concept
from riskops.cohort.events.facts import FactTable
from riskops.cohort.events.outcome import EventsOutcome
from riskops.cohort.events.plan import CodeSet, EventsPlan, Measure, Tag
from riskops.cohort.plan import Feature
from riskops.cohort.program import compile_program
from riskops.core.findings import Finding
from riskops.core.names import name_key
from riskops.core.settings import Settings
from riskops.sources.events import EventSource
from riskops.sources.tables.columns import ColumnKind
from riskops.spec import Spec
from riskops.spec.cohort import EventBoundary
from riskops.spec.concepts import ConceptCatalogue
from riskops.spec.variables import Aggregate

_GIVEN: dict[str, ColumnKind] = {
    "index_time": "time", "age": "number", "sex": "text", "race": "text", "ethnicity": "text",
}  # fmt: skip
_EVENT: dict[str, ColumnKind] = {
    "code": "text", "value": "number", "text": "text", "unit": "text", "abnormal": "boolean",
    "setting": "text",
}  # fmt: skip


class EventsCompiler:
    """With a `trained` plan, code lists and the kinds of facts stay as it froze them."""

    def __init__(
        self,
        spec: Spec,
        source: EventSource,
        settings: Settings,
        facts: FactTable | None,
        trained: EventsPlan | None,
    ) -> None:
        self.spec, self._source, self._facts, self._trained = spec, source, facts, trained
        self._catalogue, self._compiler = ConceptCatalogue(spec.concepts), Compiler(spec)
        self._concepts: dict[str, CodeSet] = {}
        self._settings = settings
        self.findings: list[Finding] = []
        stated, index = spec.outcome, spec.cohort.index
        assert index is not None
        self._index = index.changed(
            event=index.event and self._tag(index.event),
            until=index.until and self._moment(index.until),
        )
        self.outcome = EventsOutcome(
            stated,
            parts={name: self._tag((name,)) for name in stated.event},
            competing=self._tag(stated.competing) if isinstance(stated.competing, tuple) else (),
            reports=self._tag(stated.reported_by),
            until=stated.until and self._moment(stated.until),
            index=self._index,
        )
        self.draft = self._draft()

    def _tag(self, wanted: Iterable[str]) -> Tag:
        tag = self._catalogue.flatten(tuple(wanted))
        for name in tag:
            if name in self._concepts:
                continue
            stated = self._catalogue[name]
            frozen = self._trained.concepts.get(name) if self._trained else None
            if frozen and frozen.stated == digest(stated):
                concept = frozen
            else:
                concept = resolve_concept(stated, self._source, self._settings, self.findings)
                if frozen and frozen.unit and not concept.unit:
                    concept = concept.model_copy(update={"unit": frozen.unit})
            self._concepts[name] = concept
            if follower := stated.followed_by:
                follower = follower.model_copy(update={"event": self._tag(follower.event)})
                self._concepts[name] = concept.model_copy(update={"followed_by": follower})
        return tag

    def _moment(self, moment: EventBoundary) -> EventBoundary:
        return EventBoundary(event=self._tag(moment.event), at=moment.at)

    def _measures(self, name: str, stated: Aggregate) -> list[Measure]:
        banded = "days_since_first" if stated.from_ == "first" else "days_since"
        return [
            Measure(
                name=variable,
                aggregate=banded if stated.bands else stated.kind,
                tag=self._tag(concepts),
                within=within,
                lag=stated.lag,
                since=self._tag(stated.since) if stated.since else None,
                field=stated.field,
                bands=stated.bands,
            )
            for variable, concepts, within in stated.fan_out(name, self._catalogue)
        ]

    def _draft(self) -> EventsPlan:
        spec, compiler, trained = self.spec, self._compiler, self._trained
        measures, families = [], []
        for name, stated in spec.variables.items():
            for measure in self._measures(name, stated) if isinstance(stated, Aggregate) else ():
                assert isinstance(stated, Aggregate)
                if not stated.by_code:
                    measures.append(measure)
                elif not trained:
                    families.append(resolve_family(measure, stated, self._source, self._settings))
        frozen = {name_key(column.name): column for column in trained.facts} if trained else {}
        own = {name_key(c.name): c for c in (self._facts.columns() if self._facts else ())}
        facts = tuple((own | frozen).values())
        taken = set(map(name_key, [*_GIVEN, *spec.variables, *(m.name for m in measures)]))
        for column in facts:
            if name_key(column.name) in taken:
                message = f"`{column.name}` is a variable already. Rename the column."
                compiler.report(("data", "facts"), message)
        self.kinds = _GIVEN | {c.name: c.kind for c in facts} | {m.name: m.kind for m in measures}
        compiler.state_missing_shares(self.kinds)
        program = compiler.compile(self.kinds, {})
        self.kinds |= {s.name: s.kind for s in program.steps if s.name in compiler.variables}
        # The model's own outcome decides the index times, whichever outcome is followed.
        outcome = self._tag(trained.outcome if trained else spec.outcome.event)
        self._tag(["death"])
        self._check_conditions()
        compiler.raise_problems()
        return EventsPlan(
            program=program,
            features=(),
            criteria=compiler.criteria,
            baselines=compiler.baselines,
            subgroups=compiler.subgroups,
            data=spec.data,
            concepts=self._concepts,
            measures=tuple(measures),
            by_code=trained.by_code if trained else tuple(families),
            facts=facts,
            index=self._index,
            observed_before=spec.cohort.observed_before,
            outcome=outcome,
            seed=spec.validation.seed,
        )

    def _check_conditions(self) -> None:
        for name, concept in self._concepts.items():
            if concept.where:
                program, faults = compile_program({"where": concept.where}, _EVENT)
                if faults or program.steps[0].kind != "boolean":
                    fault = faults["where"].message if faults else "This must be true or false."
                    self._compiler.report(("concepts", name.split(".")[0], "where"), fault)

    def for_scoring(self, draft: EventsPlan, concepts: dict[str, CodeSet]) -> EventsPlan:
        """Choose the features, and keep only what a patient who is scored later needs.

        `concepts` are those of which the data told more, such as their unit.
        """
        compiler, facts = self._compiler, self._facts
        coded = {v.name: v for family in draft.by_code for v in family.variables}
        times = {
            n: "it is a time; derive a number from it" for n, k in self.kinds.items() if k == "time"
        }
        # A family that found no code must not make its pattern look misspelt.
        empty = {
            f"{f.measure.name}_": "no code is common enough" for f in draft.by_code if not f.labels
        }
        chosen = dict.fromkeys(
            compiler.match_features([*self.kinds, *coded, *empty], times | empty)
        )
        for column in draft.facts:
            if facts and column.name in chosen and (reason := facts.first_non_number(column)):
                compiler.report(["features"], reason)
        compiler.raise_problems()
        categorical = [c.name for c in draft.facts if facts and facts.is_categorical(c.name)]
        dense = describe_features([n for n in chosen if n not in coded], self.kinds, categorical)
        sparse: list[Feature] = [variable for name, variable in coded.items() if name in chosen]
        criteria = tuple(c for c in draft.criteria if c.rule != "development_only")
        parts = [part.column for part in (*criteria, *draft.baselines, *draft.subgroups)]
        scored = [feature.name for feature in dense] + parts
        needed = draft.program.inputs(scored)
        families = [
            family.narrowed([c for c in family.labels if f"{family.measure.name}_{c}" in chosen])
            for family in draft.by_code
        ]
        changes = {
            "program": draft.program.only(scored),
            "features": (*dense, *sparse),
            "criteria": criteria,
            "concepts": draft.concepts | concepts,
            "measures": tuple(measure for measure in draft.measures if measure.name in needed),
            "by_code": tuple(family for family in families if family.labels),
            "facts": tuple(column for column in draft.facts if column.name in needed),
        }
        return draft.changed(**changes)
