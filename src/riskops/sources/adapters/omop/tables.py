"""How each of OMOP's clinical tables gives events."""

from dataclasses import dataclass, field

from riskops.core.timestamps import DAY, FOREVER, SECOND, day_end_sql
from riskops.sources.engines.database import NUMBER, Filter


def time_sql(stem: str, has_offsets: bool) -> str:
    """The time in `STEM_datetime`, if that is on the day in `STEM_date`; else that day.

    Beside a time with an offset, the date may be that of another zone, and so a day off.
    """
    day, stamp = f"{stem}_date", f"{stem}_datetime"
    agree = f"abs({stamp}::DATE - {day}::DATE) <= {int(has_offsets)}"
    chosen = f"epoch_us(CASE WHEN {day} IS NULL OR {agree} THEN {stamp} ELSE {day} END)"
    is_date = f"({chosen} + {SECOND}) % {DAY} IN (0, {SECOND}) OR {chosen} % {DAY} > {DAY - SECOND}"
    return f"CASE WHEN {is_date} THEN {day_end_sql(chosen)} ELSE {chosen} END"


@dataclass(frozen=True)
class ClinicalTable:
    name: str
    domain: str
    start: str
    """The stem of its `_date` and `_datetime` columns."""
    end: str | None = None
    keys: dict[str, str] = field(default_factory=dict)
    """Beyond its concepts, the columns that its dictionary is grouped by."""
    reads: dict[str, str] = field(default_factory=dict)
    recorded: dict[str, str] = field(default_factory=dict)
    """SQL over its columns for some of `RECORDED`."""
    rows: Filter = field(default_factory=dict)
    """Which of its rows are events, if not all are."""

    @property
    def concept_columns(self) -> list[str]:
        return [f"{self.domain}_concept_id", f"{self.domain}_source_concept_id"]

    @property
    def key_columns(self) -> dict[str, str]:
        ids = dict.fromkeys(["person_id", *self.concept_columns], "BIGINT")
        return ids | self.keys

    @property
    def timing_columns(self) -> dict[str, str]:
        stems = filter(None, (self.start, self.end))
        times = {f"{stem}_{form}": "TIMESTAMP" for stem in stems for form in ("date", "datetime")}
        ids = ["person_id", "visit_occurrence_id", self.concept_columns[0], "visit_type_concept_id"]
        return times | dict.fromkeys(ids, "BIGINT")

    @property
    def columns(self) -> dict[str, str]:
        return self.key_columns | self.timing_columns | self.reads

    @property
    def key_sql(self) -> str:
        answers = [name for name in self.keys if name.startswith(("value_as", "discharge"))]
        unit = "unit_concept_id" in self.keys
        concept, source = self.concept_columns
        return f"""'{self.domain}' AS domain, coalesce({concept}, 0) AS concept,
            coalesce({source}, 0) AS source, coalesce({", ".join([*answers, "0"])}) AS answer_id,
            {"coalesce(unit_concept_id, 0)" if unit else 0} AS unit_id,
            {"coalesce(unit_source_value, '')" if unit else "''"} AS unit_text"""


_RESULT_KEYS = {
    "value_as_concept_id": "BIGINT",
    "unit_concept_id": "BIGINT",
    "unit_source_value": "VARCHAR",
}
_RESULT = {"value_as_number": NUMBER, "value_source_value": "VARCHAR"}
_WORDING = (
    "CASE WHEN value_as_number IS NULL OR value_source_value[1] IN ('<', '>') "
    "THEN value_source_value END"
)
_OPERATOR = (
    "CASE operator_concept_id WHEN 4171756 THEN '<' WHEN 4171754 THEN '<=' "
    "WHEN 4172704 THEN '>' WHEN 4171755 THEN '>=' END"
)
_PLAIN_NUMBER = "rtrim(rtrim(printf('%f', value_as_number), '0'), '.')"

RECORDED = {
    "value": "DOUBLE",
    "text": "VARCHAR",
    "abnormal": "BOOLEAN",
    "days_supply": "BIGINT",
    "range_low": "DOUBLE",
    "range_high": "DOUBLE",
}
"""What a table's row, or a request's event, may state beside its times and its visit."""

_OPEN_ENDED = f"coalesce(ended, {FOREVER})"
_FAR_NINES = (
    "CASE WHEN abs(value) >= 9999 AND abs(value) > 100 * abs(coalesce(range_high, range_low)) "
    "THEN abs(value)::VARCHAR SIMILAR TO '9+[.](0|9+)' END"
)
RULES = {
    "end_time": f"CASE WHEN domain IN ('visit', 'condition') THEN {_OPEN_ENDED} "
    f"ELSE coalesce(ended, time + greatest(days_supply::BIGINT - 1, 0) * {DAY}) END",
    "available_at": "CASE WHEN is_diagnosis AND setting = 'inpatient' THEN visit_end END",
    "result_available_at": f"CASE WHEN domain = 'visit' THEN {_OPEN_ENDED} END",
    "value": "coalesce(value, CASE WHEN domain = 'visit' AND ended IS NOT NULL "
    f"THEN greatest(ended - time, 0) / {DAY} END)",
    "text": "text",
    "abnormal": f"coalesce(abnormal, CASE WHEN {_FAR_NINES} THEN NULL "
    "WHEN coalesce(range_low, range_high) + value IS NOT NULL "
    "THEN (value < range_low OR value > range_high) IS TRUE END)",
    "setting": "setting",
    "visit_end": "visit_end",
    "record": "record",
}
"""The event table's columns, from `RECORDED`, `domain`, `time`, `ended` and the event's visit."""

STILL_A_PATIENT = 32220
"""A visit of this type has the day of the export as its end."""

VISITS = ClinicalTable(
    "visit_occurrence",
    "visit",
    "visit_start",
    "visit_end",
    keys=dict.fromkeys(("discharged_to_concept_id", "discharge_to_concept_id"), "BIGINT"),
    reads=dict.fromkeys(("discharged_to_source_value", "discharge_to_source_value"), "VARCHAR"),
    recorded={"text": "coalesce(discharged_to_source_value, discharge_to_source_value)"},
)
TABLES = (
    VISITS,
    ClinicalTable("condition_occurrence", "condition", "condition_start", "condition_end"),
    ClinicalTable(
        "drug_exposure",
        "drug",
        "drug_exposure_start",
        "drug_exposure_end",
        reads={"days_supply": "BIGINT"},
        recorded={"days_supply": "days_supply"},
    ),
    ClinicalTable("procedure_occurrence", "procedure", "procedure", "procedure_end"),
    ClinicalTable("device_exposure", "device", "device_exposure_start", "device_exposure_end"),
    ClinicalTable(
        "measurement",
        "measurement",
        "measurement",
        keys=_RESULT_KEYS,
        reads=_RESULT
        | {"operator_concept_id": "BIGINT", "range_low": NUMBER, "range_high": NUMBER},
        recorded={
            "value": "value_as_number",
            "text": f"coalesce({_OPERATOR} || {_PLAIN_NUMBER}, {_WORDING})",
            "range_low": "range_low",
            "range_high": "range_high",
        },
    ),
    ClinicalTable(
        "observation",
        "observation",
        "observation",
        keys=_RESULT_KEYS,
        reads=_RESULT | {"value_as_string": "VARCHAR"},
        recorded={"value": "value_as_number", "text": f"coalesce(value_as_string, {_WORDING})"},
    ),
    ClinicalTable("death", "death", "death"),
)
DEATHS_IN_PERSON = ClinicalTable("person", "death", "death", rows={"death_datetime": None})
"""Version 6.0 has no table of deaths."""
