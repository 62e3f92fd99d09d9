"""From a spec and its records to a definition that holds every variable."""

from collections.abc import Iterable

from riskops.cohort.compiler import Compiler, describe_features
from riskops.cohort.definition import Feature
from riskops.cohort.program import compile_program
from riskops.cohort.records.aggregates import Measure
from riskops.cohort.records.by_code import ByCode
from riskops.cohort.records.codes import CodeSet, digest
from riskops.cohort.records.definition import RecordsDefinition
from riskops.cohort.records.facts import FactTable
from riskops.cohort.records.outcome import RecordsOutcome
from riskops.cohort.records.tagging import Tag
from riskops.core.masking import is_small
from riskops.core.names import name_key
from riskops.sources.columns import Kind
from riskops.sources.records.base import Records
from riskops.spec import Spec
from riskops.spec.cohort import Moment
from riskops.spec.concepts import Catalogue
from riskops.spec.variables import Aggregate

_GIVEN: dict[str, Kind] = {
    "index_time": "time", "age": "number", "sex": "text", "race": "text", "ethnicity": "text",
}  # fmt: skip
_EVENT: dict[str, Kind] = {
    "code": "text", "value": "number", "text": "text", "unit": "text", "abnormal": "boolean",
    "setting": "text",
}  # fmt: skip


class RecordsCompiler:
    """With a `trained` definition, code lists and the kinds of facts stay as it froze them."""

    def __init__(
        self,
        spec: Spec,
        records: Records,
        facts: FactTable | None,
        trained: RecordsDefinition | None,
    ) -> None:
        self.spec, self._records, self._facts, self._trained = spec, records, facts, trained
        self._catalogue, self._compiler = Catalogue(spec.concepts), Compiler(spec)
        self._concepts: dict[str, CodeSet] = {}
        self.warnings: list[str] = []
        stated = spec.outcome
        self.outcome = RecordsOutcome(
            stated,
            parts={name: self._tag((name,)) for name in stated.event},
            competing=self._tag(stated.competing) if isinstance(stated.competing, tuple) else (),
            reports=self._tag(stated.reported_by),
            until=stated.until and self._moment(stated.until),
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
                concept = CodeSet.resolve(stated, self._records, self.warnings)
                if frozen and frozen.unit and not concept.unit:
                    concept = concept.model_copy(update={"unit": frozen.unit})
            self._concepts[name] = concept
            if follower := stated.followed_by:
                follower = follower.model_copy(update={"event": self._tag(follower.event)})
                self._concepts[name] = concept.model_copy(update={"followed_by": follower})
        return tag

    def _moment(self, moment: Moment) -> Moment:
        return Moment(event=self._tag(moment.event), at=moment.at)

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

    def _draft(self) -> RecordsDefinition:
        spec, compiler, trained = self.spec, self._compiler, self._trained
        measures, families = [], []
        for name, stated in spec.variables.items():
            for measure in self._measures(name, stated) if isinstance(stated, Aggregate) else ():
                assert isinstance(stated, Aggregate)
                if not stated.by_code:
                    measures.append(measure)
                elif not trained:
                    families.append(ByCode.stated(measure, stated, self._records))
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
        index = spec.cohort.index
        assert index is not None
        changes = {
            "event": index.event and self._tag(index.event),
            "until": index.until and self._moment(index.until),
        }
        # The model's own outcome places cases and stops clocks, whichever outcome is followed.
        outcome = self._tag(trained.outcome if trained else spec.outcome.event)
        self._tag(["death"])
        self._check_conditions()
        compiler.raise_problems()
        return RecordsDefinition(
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
            index=index.model_copy(update=changes),
            observed_before=spec.cohort.observed_before,
            outcome=outcome,
            seed=spec.validation.seed,
        )

    def _check_conditions(self) -> None:
        for name, concept in self._concepts.items():
            if concept.where:
                program, faults = compile_program({"where": concept.where}, _EVENT)
                if faults or program.steps[0].kind != "boolean":
                    fault = faults.get("where", "This must be true or false.")
                    self._compiler.report(("concepts", name.split(".")[0], "where"), fault)

    def for_scoring(self, draft: RecordsDefinition, units: dict[str, str]) -> RecordsDefinition:
        """Choose the features, and keep only what a patient who is scored later needs."""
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
            if facts and column.name in chosen and (stray := facts.stray_text(column)):
                compiler.report(["features"], stray)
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
        codes = (code for code in self._records.codes if not is_small(code.events))
        common = sorted({name for code in codes for name in (code.code, code.source_code) if name})
        exact = self._records.exact_midnights
        changes = {
            "program": draft.program.only(scored),
            "features": (*dense, *sparse),
            "criteria": criteria,
            "concepts": {
                name: concept.model_copy(update={"unit": units[name]}) if name in units else concept
                for name, concept in draft.concepts.items()
            },
            "measures": tuple(measure for measure in draft.measures if measure.name in needed),
            "by_code": tuple(family for family in families if family.labels),
            "facts": tuple(column for column in draft.facts if column.name in needed),
            "common_codes": tuple(common),
            "states_domains": "domain" in self._records.keys,
            "exact_midnights": None if exact is None else tuple(c for c in common if c in exact),
        }
        return draft.changed(**changes)
