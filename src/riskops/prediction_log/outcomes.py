"""What happened to a patient. It belongs to an episode: a row's id and index time."""

import sqlite3
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, StrictBool, model_validator

from riskops.core.errors import DataError
from riskops.core.frozen import Frozen
from riskops.core.timestamps import DAY
from riskops.prediction_log.database import micros, now

# An outcome that is sent again changes nothing, and a field that is left out keeps its value.
_RECORD = """
INSERT INTO outcomes VALUES (:model, :episode, :outcome, :time, :treated, :now, :caller)
ON CONFLICT DO UPDATE SET
    outcome = coalesce(:outcome, outcome),
    time = iif(coalesce(:outcome, outcome) IS outcome, coalesce(:time, time), :time),
    treated = coalesce(:treated, treated), recorded_at = :now, caller = :caller
WHERE (coalesce(:outcome, outcome), coalesce(:time, time), coalesce(:treated, treated))
    IS NOT (outcome, time, treated)
"""


def _id_text(value: object) -> object:
    return str(value) if type(value) is int else value


def _not_a_number(value: object) -> object:
    if isinstance(value, int | float) or (isinstance(value, str) and value[4:5] != "-"):
        raise ValueError("Write a time in ISO 8601 form, such as 2025-03-01T08:30:00.")
    return value


Id = Annotated[str, BeforeValidator(_id_text, json_schema_input_type=str | int)]
Time = Annotated[datetime, BeforeValidator(_not_a_number)]


class Outcome(Frozen):
    prediction_id: str | None = Field(None, description="From the reply. Give this or `id`.")
    id: Id | None = Field(None, description="The row's id, in place of `prediction_id`.")
    index_time: Time | None = Field(None, description="If `id` was scored at several times.")
    outcome: Literal["event", "competing", "none"] | None = Field(
        None, description="`event`, `competing` or `none`."
    )
    time: Time | None = Field(
        None, description="When it happened; for `none`, when the patient was last known well."
    )
    treated: StrictBool | None = Field(None, description="Treated because of the flag?")

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if (self.id is None) == (self.prediction_id is None):
            raise ValueError("Give either `id` or `prediction_id`.")
        if self.outcome is None and (self.treated is None or self.time):
            raise ValueError("Give `outcome` (event, competing or none), or `treated` alone.")
        if self.time and micros(self.time) > now() + DAY:  # A day's grace covers any time zone.
            raise ValueError("`time` is in the future.")
        return self


def record(
    database: sqlite3.Connection, model: str, outcomes: Sequence[Outcome], caller: str
) -> list[int]:
    unmatched = []
    for position, sent in enumerate(outcomes):
        episodes = _episodes(database, model, sent)
        if len(episodes) > 1:
            raise DataError(
                f"Outcome {position + 1}: that id was scored at several index times. "
                "Add `index_time`, or give `prediction_id`."
            )
        if not episodes:
            unmatched.append(position)
            continue
        stated = {"outcome": sent.outcome, "time": sent.time and micros(sent.time)}
        own = {"model": model, "episode": episodes[0], "now": now(), "caller": caller}
        database.execute(_RECORD, stated | own | {"treated": sent.treated})
    return unmatched


def _episodes(database: sqlite3.Connection, model: str, sent: Outcome) -> list[str]:
    column, key = ("prediction_id", sent.prediction_id) if sent.id is None else ("id", sent.id)
    query = f"SELECT DISTINCT episode, index_time FROM predictions WHERE model = ? AND {column} = ?"
    found = database.execute(query, (model, key)).fetchall()
    if sent.index_time:
        wanted = micros(sent.index_time)
        # A date with no time of day may have been placed at the end of that day.
        found = [each for each in found if each[1] in (wanted, None)] or [
            each for each in found if not wanted % DAY and each[1] == wanted + DAY - 1
        ]
    return list({episode for episode, _ in found})
