"""Messages about what happened to a patient. Every one is kept."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, StrictBool, model_validator

from riskops.core.clock import now_micros, to_micros
from riskops.core.errors import DataError
from riskops.core.frozen import Frozen
from riskops.core.timestamps import DAY, to_local
from riskops.prediction_log.database import Transaction, select_among
from riskops.prediction_log.episodes import named_episodes

_INSERT = """
INSERT INTO outcome_messages (model, id, episode, index_time, outcome, time, treated, correction,
    recorded_at, caller) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
"""
_BY_KEY = "SELECT prediction_id, model, id, episode FROM predictions WHERE prediction_id IN ({})"
_BY_ID = "SELECT id, episode, index_time FROM predictions WHERE model = ? AND id IN ({})"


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
    correction: StrictBool = Field(
        False, description="Replace what was sent before. Otherwise the earliest event stands."
    )

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if (self.id is None) == (self.prediction_id is None):
            raise ValueError("Give either `id` or `prediction_id`.")
        if self.outcome is None and (self.treated is None or self.time):
            raise ValueError("Give `outcome` (event, competing or none), or `treated` alone.")
        if (
            self.time and to_micros(self.time) > now_micros() + DAY
        ):  # A day's grace covers any time zone.
            raise ValueError("`time` is in the future.")
        return self


def record(
    db: Transaction, model: str, outcomes: Sequence[Outcome], caller: str, zone: str | None
) -> list[int]:
    """Store them all, and give the positions of those that match no prediction yet."""
    keys = {sent.prediction_id for sent in outcomes} - {None}
    by_key = {key: who for key, name, *who in select_among(db, _BY_KEY, keys) if name == model}
    by_id: dict[str, dict[str, int | None]] = defaultdict(dict)
    for id_, episode, time in select_among(db, _BY_ID, {o.id for o in outcomes} - {None}, model):
        by_id[id_][episode] = time
    on_clock, now = _clock(db, model, outcomes, zone), now_micros()
    unmatched, messages = [], []
    for position, sent in enumerate(outcomes):
        index_time = on_clock(sent.index_time)
        if sent.id is None:
            id_, episode = by_key.get(sent.prediction_id, (None, sent.prediction_id))
            found = [str(episode)] * (sent.prediction_id in by_key)
        else:
            found = named_episodes(by_id[sent.id], index_time)
            id_, episode = sent.id, found[0] if len(found) == 1 else None
        if len(found) > 1:
            raise DataError(
                f"Outcome {position + 1}: that id was scored at several index times. "
                "Add `index_time`, or give `prediction_id`."
            )
        if not found:
            unmatched.append(position)
        stated = (sent.outcome, on_clock(sent.time), sent.treated, sent.correction)
        messages.append((model, id_, episode, index_time, *stated, now, caller))
    db.executemany(_INSERT, messages)
    return unmatched


def _clock(
    db: Transaction, model: str, outcomes: Sequence[Outcome], zone: str | None
) -> Callable[[datetime | None], int | None]:
    """What puts a time on the clock that the model's index times are on."""
    times = (time for sent in outcomes for time in (sent.time, sent.index_time))
    if zone is None and any(time and time.tzinfo for time in times):
        query = "SELECT time_zone FROM layouts WHERE model = ? ORDER BY version DESC LIMIT 1"
        (zone,) = db.execute(query, [model]).fetchone() or (None,)
        query = "SELECT index_time FROM predictions WHERE model = ? ORDER BY cursor DESC LIMIT 1"
        if zone is None and db.execute(query, [model]).fetchone() == (None,):
            zone = "UTC"  # Its windows open at the time of logging.
    return lambda time: None if time is None else to_micros(to_local(time, zone))
