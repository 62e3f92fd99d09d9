"""The OMOP Common Data Model, 5.3 and 5.4."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from riskops.core.errors import DataError
from riskops.core.settings import Settings
from riskops.sources.adapter import DURATIONS, Adapter, SentEvent
from riskops.sources.adapters.omop.source import OmopSource
from riskops.sources.adapters.omop.tables import RULES, TABLES
from riskops.sources.engines import open_database
from riskops.sources.engines.database import Schemas
from riskops.sources.engines.workspace import Workspace
from riskops.sources.events import Code, EventSource, SourceProfile
from riskops.spec.data import OmopData, RecordsData

_DOMAINS = {name: table.domain for table in TABLES for name in (table.domain, table.name)}


class OmopAdapter(Adapter[OmopData]):
    key = "omop"
    midnight_is_a_date = True
    number_fields = {
        "days_supply": "For a drug without an `end`, the days that it lasts",
        "range_low": "The lower limit of normal, from which `abnormal` is worked out",
        "range_high": "The upper limit of normal",
    }
    stand_ins = {"abnormal": ("range_low", "range_high")}

    def open(
        self, db: Workspace, settings: Settings, subjects: Sequence[str] | None, stack: ExitStack
    ) -> EventSource:
        data = self.data
        db.origin = "the database" if "://" in data.omop else data.omop
        schemas = Schemas(data.schema_, data.vocabulary_schema)
        database = open_database(db, settings.expand(data.omop), schemas, stack)
        return OmopSource(database, data, subjects)

    def request_columns(self, profile: SourceProfile) -> Mapping[str, str]:
        return RULES

    def describe(self, code: Code) -> Code:
        """A domain may go by OMOP's name for it, or by its table's."""
        domain = _DOMAINS.get(code.domain.lower() or code.table)
        if code.domain and not domain:
            raise DataError(f"`domain` must be one of {', '.join(t.domain for t in TABLES)}.")
        is_visit = code.code.lower().startswith("visit/")
        return replace(code, domain=domain or ("visit" if is_visit else ""))

    def check_event(
        self, event: SentEvent, code: Code, reads: set[str], profile: SourceProfile
    ) -> None:
        if not reads:
            return
        has_end = event.get("end") is not None or event.get("days_supply") is not None
        if not code.domain and (
            "domain" in reads
            or (reads & DURATIONS and not has_end)
            or ("covered_until" in reads and "days_supply" not in event)
            or (event.get("end") is not None and "value" in reads and "value" not in event)
            or (event.get("setting") == "inpatient" and "visit_end" in event)
        ):
            raise DataError("in OMOP, how this event is read depends on its table. Send `domain`.")
        if code.domain == "drug" and reads & DURATIONS and not {"end", "days_supply"} & set(event):
            raise DataError(
                "the model reads how long this drug lasts, so send `end` or `days_supply`. "
                "If the source has neither, send null."
            )

    @classmethod
    def recognises(cls, location: Path | str, like: RecordsData) -> bool:
        if isinstance(location, str) or location.suffix.lower() in (".duckdb", ".db", ".ddb"):
            return True
        return location.is_dir() and any(
            path.name.lower().split(".")[0] == "person" for path in location.iterdir()
        )


ADAPTER = OmopAdapter
