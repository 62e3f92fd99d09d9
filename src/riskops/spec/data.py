"""`data`: where the rows come from."""

import codecs
from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Discriminator, Field, Tag

from riskops.core.durations import Duration
from riskops.core.expressions import Expression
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


class FileOptions(Frozen):
    """How a file's cells are written, where the file cannot say."""

    missing: Names = Field((), description="Cell values that mean missing, besides an empty cell.")
    encoding: Annotated[str, AfterValidator(_known_encoding)] = "utf-8"
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark.")
    date_format: str | None = Field(None, description="A strptime format, such as %d/%m/%Y.")
    sheet: Text | None = Field(None, description="The worksheet, if the workbook has several.")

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

    table: Location = Field(description="A CSV, TSV, Parquet or xlsx file; text may be gzipped.")
    id: Text | None = Field(None, description="The column that identifies a row.")
    subject: Text | None = Field(None, description="The column that identifies a patient.")
    time: Text | None = Field(None, description="The column that holds the index time.")
    categorical: Names = Field((), description="Variables that hold codes, not quantities.")
    future: Names = Field((), description="Columns that only `outcome` may read.")


Known = Annotated[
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

    table: Location
    subject: Text = Field(description="The column that identifies a patient.")
    categorical: Names = Field((), description="Columns that hold codes, not quantities.")


class RecordsData(Frozen):
    """What every source of patient records may state."""

    as_of: date | None = Field(None, description="Records after this day are ignored.")
    known: Known | None = Field(None, description="When an event becomes known.")
    facts: Facts | None = None


class OmopData(RecordsData):
    """The OMOP Common Data Model, 5.3 or 5.4."""

    omop: Location = Field(description="A folder, a DuckDB file or a postgresql:// URL.")
    schema_: Text | None = Field(None, alias="schema", description="The database's schema.")


class MedsData(RecordsData):
    """The Medical Event Data Standard."""

    meds: Location = Field(description="The folder that holds `data/`.")
    observed_until: ObservedUntil | None = Field(None, description="A date, or `last_event`.")


class EventTable(FileOptions):
    """One of the user's own tables, with an expression for each part of an event."""

    table: Location
    subject: Expression
    time: Expression
    code: Expression
    value: Expression | None = None
    text: Expression | None = None
    unit: Expression | None = None
    abnormal: Expression | None = None
    setting: Expression | None = None
    end: Expression | None = Field(None, description="Empty while the event goes on.")
    known: Expression | None = Field(None, description="The time at which it became known.")
    domain: Literal[
        "condition", "drug", "procedure", "measurement", "observation", "visit", "death", ""
    ] = Field("", description="The built-in concept that these events belong to.")


class PatientTable(FileOptions):
    """The user's own table of patients, with an expression for each thing that it tells."""

    table: Location
    subject: Expression
    birth: Expression | None = None
    death: Expression | None = None
    sex: Expression | None = None
    race: Expression | None = None
    ethnicity: Expression | None = None


class EventsData(RecordsData):
    """Raw exports."""

    events: Annotated[tuple[EventTable, ...], one_or_many(EventTable)] = Field(min_length=1)
    patients: PatientTable | None = None
    observed_until: ObservedUntil | None = Field(None, description="A date, or `last_event`.")


SOURCES: dict[str, type[Frozen]] = {
    "table": TableData,
    "omop": OmopData,
    "meds": MedsData,
    "events": EventsData,
}


def source_key(data: Any) -> str | None:
    """Which of `table`, `omop`, `meds` and `events` a section states, if it states just one."""
    stated = data if isinstance(data, dict) else getattr(type(data), "model_fields", ())
    found = [key for key in SOURCES if key in stated]
    return found[0] if len(found) == 1 else None


def by_source(suffix: str) -> Discriminator:
    """Tells the sources apart, where their models are named like `Omop` and the suffix."""
    return Discriminator(
        lambda data: (key := source_key(data)) and key.title() + suffix,
        custom_error_type="source",
        custom_error_message="Give exactly one of `table`, `omop`, `meds` and `events`",
    )


AnyRecords = OmopData | MedsData | EventsData
Data = Annotated[
    Annotated[TableData, Tag("TableData")]
    | Annotated[OmopData, Tag("OmopData")]
    | Annotated[MedsData, Tag("MedsData")]
    | Annotated[EventsData, Tag("EventsData")],
    by_source("Data"),
]
