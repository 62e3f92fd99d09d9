"""Requests to a model that reads records: a patient's raw events, or a patient to look up."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
import pyarrow as pa

from riskops.cohort.dataset import Rows
from riskops.cohort.events.executor import Executor
from riskops.cohort.events.index_times import IndexTimes
from riskops.cohort.events.patient import read_patient
from riskops.cohort.requests import ParsedRequest, SentRow, at_most, some_of, unused_fields
from riskops.core.codes import Matcher, code_key
from riskops.core.durations import format_duration
from riskops.core.errors import DataError, did_you_mean
from riskops.core.findings import FindingCode, RowFinding
from riskops.core.names import name_key
from riskops.core.timestamps import DAY, micros
from riskops.sources.adapters import adapter_for
from riskops.sources.events import Code
from riskops.sources.requests import EventReader, read_time
from riskops.sources.tables.json_cells import field_text

MAX_PATIENTS = 500
MAX_EVENTS = 100_000
_LOOKUP = ("id", "patient_id", "time")
_FIELDS = (*_LOOKUP, "events", "birth", "sex", "race", "ethnicity", "observed_from")


class EventRequests:
    def __init__(self, executor: Executor) -> None:
        self._executor, self._plan = executor, executor.plan
        plan = executor.plan
        used = (plan.concepts[name] for tag in executor.tagger.reads for name in tag)
        self._reads_domains = plan.profile.states_domains and any(each.domain for each in used)
        self.reader = EventReader(
            adapter_for(plan.records), plan.profile, plan.times, self._columns_read
        )
        self._fields = [*_FIELDS, *(column.name for column in plan.facts)]
        self._common = set(map(code_key, plan.profile.common_codes))
        patterns = (
            p for concept in plan.concepts.values() for p in concept.patterns + concept.mapped
        )
        self._named = Matcher({"named": [pattern for pattern in patterns if pattern != "*"]})
        self._is_known = lru_cache(maxsize=50_000)(self._knows)
        self._history = plan.history

    def read(
        self, sent: Sequence[SentRow], look_up: Callable[[list[str], list[str]], Rows]
    ) -> ParsedRequest:
        at_most(len(sent), MAX_PATIENTS, "patients")
        lists = [row["events"] for row in sent if isinstance(row.get("events"), list)]
        at_most(sum(map(len, lists)), MAX_EVENTS, "events")
        pieces, names = [], []
        with_events: list[int] = []
        looked_up: list[int] = []
        warnings: list[list[str]] = []
        for i, row in enumerate(sent):
            try:
                names.append(_identifiers(row))
                if "events" in row:
                    pieces.append(self._from_events(row))
                    warnings.append([*self._about_history(row), *self._about_codes(row["events"])])
                else:
                    self.reader.index_time(row["time"], "`time`")
                    warnings.append([])
            except DataError as error:
                raise DataError(f"Row {i + 1}: {error}") from None
            (with_events if "events" in row else looked_up).append(i)
            warnings[i] += _about_fields(row, self._fields if "events" in row else _LOOKUP)
        if looked_up:
            subjects, times = (
                [str(names[i][1]) for i in looked_up],
                [sent[i]["time"] for i in looked_up],
            )
            pieces.append(look_up(subjects, times))
        rows = (
            pieces[0]
            if len(pieces) == 1
            else Rows.joined(pieces).take(np.argsort(with_events + looked_up))
        )
        ids, patients = (pa.array(each, pa.string()) for each in zip(*names, strict=True))
        echoed = [row.get("patient_id") if row.get("id") is None else row["id"] for row in sent]
        return ParsedRequest(replace(rows, id=ids, subject=patients), echoed, warnings)

    def _from_events(self, row: SentRow) -> Rows:
        plan, time = self._plan, self.reader.index_time(row["time"], "`time`")
        source = self.reader.read(row["events"], time)
        patient, facts, absent = read_patient(row, time, plan.facts, plan.required_inputs)
        times = IndexTimes(source.db, patient)
        events = self._executor.variable_events(source, times)
        rows = self._executor.rows(events, times, facts, absent)
        if any(each.code == FindingCode.DUPLICATE_ROWS for each in events.findings):
            message = (
                "Some events were sent twice and count once. If they differ, give each an `id`"
            )
            repeated = RowFinding(np.ones(1, dtype=bool), FindingCode.DUPLICATE_ROWS, message)
            rows = replace(rows, findings=(*rows.findings, repeated))
        return rows

    def _columns_read(self, code: Code) -> set[str]:
        return self._executor.tagger.columns_read(code) | (
            {"domain"} if self._reads_domains else set()
        )

    def _about_history(self, row: SentRow) -> Iterator[str]:
        if not self._history:
            return
        needed = f"the model looks back {format_duration(self._history)} or more"
        if row.get("observed_from") is None:
            yield f"`observed_from` does not say how far back the events reach, and {needed}"
            return
        start = read_time(field_text("observed_from", row["observed_from"]), "`observed_from`")
        reach = self.reader.index_time(row["time"], "`time`") - start
        if reach + DAY <= micros(self._history):  # A date was read as its end.
            yield f"The events reach back only {max(round(reach / DAY), 0)}d, and {needed}"

    def _about_codes(self, events: list[SentRow]) -> Iterator[str]:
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
        entry = self.reader.adapter.describe(Code((), code, source_code))
        is_common = not self._common.isdisjoint(map(code_key, entry.names))
        return is_common or bool(self._named.labels(entry.names))


def _identifiers(row: SentRow) -> tuple[str | None, str | None]:
    """The row's id and the patient's. Each stands in for the other."""
    if not isinstance(row.get("time"), str):
        hint = "" if "time" in row else did_you_mean("time", row)
        raise DataError(f"`time` must give the index time, such as 2024-03-01T14:30.{hint}")
    if not (isinstance(row["events"], list) if "events" in row else _has(row, "patient_id")):
        raise DataError("Send a list of `events`, or a `patient_id` to look up.")
    own, patient = (field_text(n, row[n]) if _has(row, n) else None for n in _LOOKUP[:2])
    return own or patient, patient or own


def _has(row: SentRow, name: str) -> bool:
    return row.get(name) not in (None, "")


def _about_fields(row: SentRow, fields: Sequence[str]) -> list[str]:
    known = set(map(name_key, fields))
    extra = [field for field in row if name_key(field) not in known]
    return unused_fields(extra, [field for field in (*fields, "events") if field not in row])
