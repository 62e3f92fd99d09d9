"""Requests to a model that reads records: a patient's raw events, or a patient to look up."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
import pyarrow as pa

from riskops.cohort import Rows
from riskops.cohort.records.codes import Matcher, code_key
from riskops.cohort.records.definition import RecordsDefinition
from riskops.core.durations import format_duration
from riskops.core.errors import DataError, did_you_mean
from riskops.core.names import name_key
from riskops.serving.cells import field_text
from riskops.serving.limits import MOST_EVENTS, MOST_PATIENTS, at_most
from riskops.serving.sent import Read, Sent, some_of, unused_fields
from riskops.sources.records.base import Code
from riskops.sources.records.clock import DAY, micros
from riskops.sources.records.meds import describe_code
from riskops.sources.records.sent import checked_moment
from riskops.spec.data import source_key

_LOOKUP = ("id", "patient_id", "time")


class RecordRequests:
    def __init__(self, definition: RecordsDefinition) -> None:
        self._definition, self._form = definition, str(source_key(definition.data))
        self._fields = [*definition.request_fields, "patient_id"]
        self._common = set(map(code_key, definition.common_codes))
        patterns = (p for concept in definition.concepts.values() for p in concept.patterns)
        self._named = Matcher({"named": [pattern for pattern in patterns if pattern != "*"]})
        self._is_known = lru_cache(maxsize=50_000)(self._knows)
        self._history = definition.history

    def read(self, sent: Sequence[Sent]) -> Read:
        at_most(len(sent), MOST_PATIENTS, "patients")
        lists = [row["events"] for row in sent if isinstance(row.get("events"), list)]
        at_most(sum(map(len, lists)), MOST_EVENTS, "events")
        pieces, names = [], []
        told: list[int] = []
        asked: list[int] = []
        warnings: list[list[str]] = []
        for i, row in enumerate(sent):
            try:
                names.append(_identifiers(row))
                if "events" in row:
                    pieces.append(
                        self._definition.rows_from_events(row["events"], row["time"], row)
                    )
                    warnings.append([*self._about_history(row), *self._about_codes(row["events"])])
                else:
                    checked_moment(row["time"], "`time`", self._form)
                    warnings.append([])
            except DataError as error:
                raise DataError(f"Row {i + 1}: {error}") from None
            (told if "events" in row else asked).append(i)
            warnings[i] += _about_fields(row, self._fields if "events" in row else _LOOKUP)
        if asked:
            subjects, times = [str(names[i][1]) for i in asked], [sent[i]["time"] for i in asked]
            pieces.append(self._definition.rows_at(subjects, times))
            shared = pieces[-1].values.column_names
            pieces = [replace(piece, values=piece.values.select(shared)) for piece in pieces]
        rows = pieces[0] if len(pieces) == 1 else Rows.joined(pieces).take(np.argsort(told + asked))
        ids, patients = (pa.array(each, pa.string()) for each in zip(*names, strict=True))
        echoed = [row.get("patient_id") if row.get("id") is None else row["id"] for row in sent]
        return Read(replace(rows, id=ids, subject=patients), echoed, warnings)

    def _about_history(self, row: Sent) -> Iterator[str]:
        if not self._history:
            return
        needed = f"the model looks back {format_duration(self._history)} or more"
        if row.get("observed_from") is None:
            yield f"`observed_from` does not say how far back the events reach, and {needed}"
            return
        start = checked_moment(field_text("observed_from", row["observed_from"]), "It", "meds")
        reach = checked_moment(row["time"], "`time`", self._form) - start
        if reach + DAY <= micros(self._history):  # A date was read as its end.
            yield f"The events reach back only {max(round(reach / DAY), 0)}d, and {needed}"

    def _about_codes(self, events: list[Sent]) -> Iterator[str]:
        counts = Counter((str(e["code"]), str(e.get("source_code") or "")) for e in events)
        unknown = {pair: n for pair, n in counts.items() if not self._is_known(*pair)}
        if not events:
            yield "No events were sent, so this is the risk of a patient with an empty record"
        elif unknown:
            yield (
                f"{sum(unknown.values())} of {len(events)} events have codes that were unseen or "
                f"rare in training: {some_of(sorted({code for code, _ in unknown}))}"
            )

    def _knows(self, code: str, source_code: str) -> bool:
        is_meds = self._form == "meds"
        entry = describe_code((), code, "", "", 1) if is_meds else Code((), code, source_code)
        is_common = not self._common.isdisjoint(map(code_key, entry.names))
        return is_common or bool(self._named.labels(entry))


def _identifiers(row: Sent) -> tuple[str | None, str | None]:
    """The row's id and the patient's. Each stands in for the other."""
    if not isinstance(row.get("time"), str):
        hint = "" if "time" in row else did_you_mean("time", row)
        raise DataError(f"`time` must give the index time, such as 2024-03-01T14:30.{hint}")
    if not (isinstance(row["events"], list) if "events" in row else _has(row, "patient_id")):
        raise DataError("Send a list of `events`, or a `patient_id` to look up.")
    own, patient = (field_text(n, row[n]) if _has(row, n) else None for n in _LOOKUP[:2])
    return own or patient, patient or own


def _has(row: Sent, name: str) -> bool:
    return row.get(name) not in (None, "")


def _about_fields(row: Sent, fields: Sequence[str]) -> list[str]:
    known = set(map(name_key, fields))
    extra = [field for field in row if name_key(field) not in known]
    return unused_fields(extra, [field for field in (*fields, "events") if field not in row])
