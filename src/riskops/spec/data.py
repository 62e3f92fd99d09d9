"""`data`: where the rows come from."""

import codecs
from datetime import date
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self
from zoneinfo import available_timezones

from pydantic import AfterValidator, Discriminator, Field, Tag, create_model

from riskops.core.durations import Duration
from riskops.core.errors import did_you_mean
from riskops.core.expressions import ColumnExpression
from riskops.core.frozen import Frozen
from riskops.core.validation import from_options
from riskops.spec.fields import Location, Text, one_or_many

Names = Annotated[tuple[Text, ...], one_or_many(Text)]


def _known_encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError(f"`{name}` is not an encoding. Try utf-8, utf-16 or cp1252.") from None
    return codecs.lookup(name).name


def known_zone(name: str) -> str:
    if name not in (zones := available_timezones()):
        hint = did_you_mean(name, zones) or " Write one such as America/New_York or UTC."
        raise ValueError(f"`{name}` is not a time zone.{hint}")
    return name


TimeZone = Annotated[
    Annotated[str, AfterValidator(known_zone)] | None,
    Field(description="The zone of times without an offset, and of a day: America/New_York, say."),
]


BoundedRule = Literal["limit", "missing"]


class FileOptions(Frozen):
    """How a file's cells are written, where the file cannot say."""

    missing: Names = Field((), description="Cell values that mean missing, besides an empty cell.")
    keep: Names = Field((), description="Cell values that are real, such as NA, NULL or 9999.")
    quoting: bool | None = Field(
        None, description="False if quotes are plain text; true if cells that span lines are meant."
    )
    encoding: Annotated[str, AfterValidator(_known_encoding)] = Field(
        "utf-8", description="The text encoding, such as cp1252."
    )
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark.")
    date_format: str | None = Field(None, description="A strptime format, such as %d/%m/%Y.")
    sheet: Text | None = Field(None, description="The worksheet, if the workbook has several.")
    time_zone: TimeZone = None

    def naming(self, key: str) -> str:
        """One of these keys, as a message should name it."""
        is_further = hasattr(self, "table") and not isinstance(self, TableData)
        return f"that table's `{key}`" if is_further else f"`data.{key}`"


class CommandOptions(FileOptions):
    """The same, for a file that no spec describes."""

    @classmethod
    def of(cls, stated: dict[str, Any]) -> Self:
        return from_options(cls, {key: value for key, value in stated.items() if value is not None})

    def naming(self, key: str) -> str:
        return f"`--{key.replace('_', '-')}`"


class TableData(FileOptions):
    """A ready-made table with one row for each prediction."""

    table: Location = Field(
        description="A CSV, TSV, Parquet, xlsx, SAS, SPSS or Stata file, or a folder of parts."
    )
    id: Text | None = Field(None, description="The column that identifies a row.")
    subject: Text | None = Field(
        None, description="The column that identifies a patient, or `none` if no patient repeats."
    )
    time: Text | None = Field(None, description="The column that holds the index time.")
    categorical: Names = Field((), description="Variables that hold codes, not quantities.")
    future: Names = Field((), description="Columns that only `outcome` may read.")
    bounded: BoundedRule | dict[str, BoundedRule] = Field(
        {},
        description="Read values such as >90 as `limit` or `missing`: in all columns, or by name.",
    )
    observed_until: date | None = Field(
        None, description="The date to which outcomes are complete. Rows with open windows leave."
    )

    def up_to_date(self) -> Self:
        """The same source, without any limit that held only for development."""
        return self.changed(observed_until=None)


Availability = Annotated[
    Annotated[Literal["exact", "day_end", "visit_end"], Tag("word")]
    | Annotated[Duration, Tag("delay")],
    Discriminator(lambda value: "word" if str(value)[:1].isalpha() else "delay"),
]
ObservedUntil = Annotated[
    Annotated[Literal["last_event"], Tag("word")] | Annotated[date, Tag("day")],
    Discriminator(lambda value: "word" if str(value)[:1].isalpha() else "day"),
]


class Facts(FileOptions):
    """A table with one row for each patient. Its other columns become variables."""

    table: Location = Field(description="A CSV, TSV, Parquet or xlsx file.")
    subject: Text = Field(description="The column that identifies a patient.")
    categorical: Names = Field((), description="Columns that hold codes, not quantities.")


class RecordsData(Frozen):
    """What every source of patient records may state."""

    time_zone: TimeZone = None
    as_of: date | None = Field(None, description="Records after this day are ignored.")
    known: Availability | None = Field(
        None, description="When events become available: exact, day_end, visit_end or a delay."
    )
    facts: Facts | None = Field(
        None, description="A table of static variables, with one row for each patient."
    )

    def up_to_date(self) -> Self:
        """The same source, without any limit that held only for development."""
        return self.changed(as_of=None)


class OmopData(RecordsData):
    """The OMOP Common Data Model, 5.3 or 5.4."""

    omop: Location = Field(description="A folder, a DuckDB file or a postgresql:// URL.")
    schema_: Text | None = Field(None, alias="schema", description="The database's schema.")
    vocabulary_schema: Text | None = Field(
        None, description="The schema that holds `concept` and its kin, if it is another."
    )


class FlatData(RecordsData):
    """Records that are a list of events, with no observation periods of their own."""

    observed_until: ObservedUntil | None = Field(
        None, description="The date to which everyone's records are complete, or `last_event`."
    )


def _flat_format(key: str, description: str) -> type[FlatData]:
    """The keys of a format that needs only to be told where it is."""
    fields: dict[str, Any] = {key: (Location, Field(description=description))}
    return create_model(f"{key.title()}Data", __base__=FlatData, __doc__=description, **fields)


class EventTable(FileOptions):
    """One of the user's own tables, with an expression for each part of an event."""

    table: Location = Field(description="A CSV, TSV, Parquet or xlsx file.")
    subject: ColumnExpression = Field(description="A column or expression for the patient's id.")
    time: ColumnExpression = Field(description="A column or expression for the event's time.")
    code: ColumnExpression = Field(
        description="A column or expression for the event's code. A constant takes single quotes."
    )
    value: ColumnExpression | None = Field(
        None, description="A column or expression for a numeric result."
    )
    text: ColumnExpression | None = Field(
        None, description="A column or expression for a result in words."
    )
    unit: ColumnExpression | None = Field(
        None, description="A column or expression for the value's unit."
    )
    abnormal: ColumnExpression | None = Field(
        None, description="A column or expression for whether the result is abnormal."
    )
    setting: ColumnExpression | None = Field(
        None, description="A column or expression for the care setting."
    )
    end: ColumnExpression | None = Field(
        None,
        description="A column or expression for the event's end. Empty means that it is ongoing.",
    )
    known: ColumnExpression | None = Field(
        None, description="A column or expression for the time at which it became available."
    )
    domain: Literal[
        "condition", "drug", "procedure", "measurement", "observation", "visit", "death", ""
    ] = Field("", description="The built-in concept that these events belong to.")


class PatientTable(FileOptions):
    """The user's own table of patients, with an expression for each thing that it tells."""

    table: Location = Field(description="A CSV, TSV, Parquet or xlsx file.")
    subject: ColumnExpression = Field(description="A column or expression for the patient's id.")
    birth: ColumnExpression | None = Field(
        None, description="A column or expression for the date of birth."
    )
    death: ColumnExpression | None = Field(
        None, description="A column or expression for the date of death."
    )
    sex: ColumnExpression | None = Field(
        None, description="A column or expression for sex: female, male, F or M."
    )
    race: ColumnExpression | None = Field(None, description="A column or expression for race.")
    ethnicity: ColumnExpression | None = Field(
        None, description="A column or expression for ethnicity."
    )


class EventsData(FlatData):
    """Raw exports."""

    events: Annotated[tuple[EventTable, ...], one_or_many(EventTable)] = Field(
        min_length=1, description="Your own tables of events."
    )
    patients: PatientTable | None = Field(
        None, description="Your own table of demographics and deaths."
    )


SOURCES: dict[str, type[Frozen]] = {
    "table": TableData,
    "omop": OmopData,
    "meds": _flat_format("meds", "A MEDS data set: the folder that holds `data/`."),
    "events": EventsData,
}
"""Each kind of source, under the key that states it. Records are read by the adapter that has the
same key, in `sources/adapters`."""


def source_key(data: Any) -> str | None:
    """Which of the keys in `SOURCES` a section states, if it states just one."""
    stated = data if isinstance(data, dict) else getattr(type(data), "model_fields", ())
    found = [key for key in SOURCES if key in stated]
    return found[0] if len(found) == 1 else None


def location_of(data: Frozen) -> Any:
    """What a section states under its source's key."""
    return getattr(data, str(source_key(data)))


def one_of(models: dict[str, type[Frozen]]) -> Any:
    """The type of a section that is told apart by its source's key."""
    *keys, last = (f"`{key}`" for key in models)
    discriminator = Discriminator(
        lambda data: (key := source_key(data)) and models[key].__name__,
        custom_error_type="source",
        custom_error_message=f"Give exactly one of {', '.join(keys)} and {last}",
    )
    tagged: list[Any] = [Annotated[model, Tag(model.__name__)] for model in models.values()]
    return Annotated[reduce(or_, tagged), discriminator]


if TYPE_CHECKING:
    Data = TableData | RecordsData
else:
    Data = one_of(SOURCES)
