"""`concepts`: named sets of events."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, PositiveFloat, model_validator

from riskops.core.durations import Duration
from riskops.core.errors import did_you_mean
from riskops.core.expressions import Expression, names
from riskops.core.frozen import Frozen
from riskops.spec.comorbidities import COMORBIDITIES
from riskops.spec.data import Availability, Names
from riskops.spec.fields import Location, Text

DOMAINS = ("condition", "drug", "procedure", "measurement", "observation", "visit", "death")
EVENT_FIELDS = ("code", "value", "text", "unit", "abnormal", "setting")
_CHOOSING = ("codes", "descendants_of", "file", "domain")


def _reads_one_event(text: str) -> str:
    for name in names(text):
        if name.lower() not in EVENT_FIELDS:
            hint = did_you_mean(name, EVENT_FIELDS) or " Text needs 'single quotes'."
            raise ValueError(f"`where` sees {', '.join(EVENT_FIELDS)}, and not `{name}`.{hint}")
    return text


class FollowedBy(Frozen):
    event: Names = Field(min_length=1, description="The concept that must follow.")
    within: Duration = Field(description="How soon it must follow.")
    after: Duration = Field(timedelta(0), description="Ignore what follows sooner than this.")

    @model_validator(mode="after")
    def _window_is_open(self) -> Self:
        if self.after > self.within:
            raise ValueError("`after` cannot be longer than `within`.")
        return self


class ConceptRules(Frozen):
    """Which of the matching events count, and how their values are read."""

    where: Annotated[Expression, AfterValidator(_reads_one_event)] | None = Field(
        None,
        description="A condition on one event's code, value, text, unit, abnormal and setting.",
    )
    unit: Text | None = Field(None, description="The unit that values are given in.")
    convert: dict[str, PositiveFloat | tuple[float, float]] = Field(
        {}, description="For each other unit, a factor, or `[factor, addend]`."
    )
    plausible: tuple[float, float] | None = Field(
        None, description="`[lowest, highest]`, after conversion. Other values count as missing."
    )
    results: dict[str, float] = Field(
        {}, description="Numbers for coded results, under their words or their codes."
    )
    bounded: Literal["limit", "missing"] | None = Field(
        None, description="How to read a result such as `>6`."
    )
    known: Availability | None = Field(
        None, description="When the event becomes available: exact, day_end, visit_end or a delay."
    )
    followed_by: FollowedBy | None = Field(
        None, description="Count the event only if another follows, and date it at that one."
    )

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if self.convert and not self.unit:
            raise ValueError("`convert` needs `unit`, the unit to convert to.")
        if self.plausible and self.plausible[0] >= self.plausible[1]:
            raise ValueError("`plausible` is `[lowest, highest]`.")
        return self


class Member(ConceptRules):
    codes: Names = Field((), description="Codes, with `*` wildcards.")
    descendants_of: Names = Field((), description="Concept ids or codes, themselves included.")
    file: Location | None = Field(None, description="A table with a column `code`.")
    domain: (
        Literal["condition", "drug", "procedure", "measurement", "observation", "visit", "death"]
        | None
    ) = Field(None, description="Only events of this domain.")
    except_: Names = Field(
        (), alias="except", description="Codes to leave out, with `*` wildcards."
    )

    @model_validator(mode="after")
    def _has_events(self) -> Self:
        if any(getattr(self, key) for key in _CHOOSING) == bool(getattr(self, "members", None)):
            raise ValueError("Give `codes`, `descendants_of`, `file` or `domain`; or `members`.")
        return self


def _codes(model: type[Member]) -> BeforeValidator:
    return BeforeValidator(
        lambda value: value if isinstance(value, dict | Member) else {"codes": value},
        json_schema_input_type=model | Text | list[Text],
    )


class Concept(Member):
    members: dict[str, Annotated[Member, _codes(Member)]] = Field(
        {}, description="Makes a set: an aggregate over it gives a variable for each member."
    )


Concepts = dict[str, Annotated[Concept, _codes(Concept)]]


class ConceptCatalogue:
    """Every concept that a spec can name. A member of a set goes by `set.member`."""

    def __init__(self, stated: Mapping[str, Concept]) -> None:
        self._stated = stated
        self.sets = {name: list(members) for name, members in COMORBIDITIES.items()}
        self.sets = {name: members for name, members in self.sets.items() if name not in stated}
        self.sets |= {name: list(c.members) for name, c in stated.items() if c.members}
        members = [f"{name}.{member}" for name, each in self.sets.items() for member in each]
        self.names = {*DOMAINS, *stated, *self.sets, *members}

    def flatten(self, wanted: tuple[str, ...]) -> tuple[str, ...]:
        """The same concepts, with each set replaced by its members."""
        found = [
            f"{name}.{member}" if member else name
            for name in wanted
            for member in self.sets.get(name, [""])
        ]
        return tuple(dict.fromkeys(found))

    def __getitem__(self, name: str) -> Member:
        """A single concept. A member has the keys of its set, unless it states its own."""
        if name in self._stated:
            return self._stated[name]
        if name in DOMAINS:
            return Member.model_validate({"domain": name})
        owner = next(owner for owner in self.sets if name.startswith(f"{owner}."))
        member = name.removeprefix(f"{owner}.")
        if owner not in self._stated:
            return Member(codes=COMORBIDITIES[owner][member].codes)
        whole, own = self._stated[owner], self._stated[owner].members[member]
        shared: dict[str, Any] = {
            key: getattr(whole, key)
            for key, field in Member.model_fields.items()
            if getattr(own, key) == field.default
        }
        return own.model_copy(update=shared)
