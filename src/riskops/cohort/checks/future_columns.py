"""Spotting a table's other outcomes and event times, by their names and their shape."""

import re
from collections.abc import Iterable
from enum import StrEnum

import numpy as np
import pyarrow as pa

from riskops.core.arrays import Floats
from riskops.core.masking import SMALLEST_COUNT
from riskops.core.names import name_key

_OUTCOME = re.compile(
    r"death|died|dead|deceased|expired|mortality|readmi|complication|relapse|recurrence|outcome"
    r"|mort\d+|^day\d+$|^(y|label|target|status|event|censor(ed)?)(_|$)"
)
_EVENT_TIME = re.compile(
    r"^time(?!_in_|_since|_of_day|s_|stamp)|(time|days|months|years)_?(to|until|full)"
    r"|follow_?up|futime|surv(ival)?_?(time|days|months)"
    r"|^(d|fu|os|pfs|dfs|rfs)[._](time|days|months|years)$"
)
_AFTER_THE_STAY = re.compile(
    r"(^|[._])(s?los|lengthofstay|costs?|charges?|totm?cst|totchg|payments?|drg)($|[._])"
    r"|length_of_(\w+_)?stay|stay_(length|days|duration)|(time|days)_in_(hospital|icu)"
    r"|(hospital|icu|bed|vent(ilator)?)_days|^disch(arge)?|total_?(cost|charge)"
)
_PAST = re.compile(r"^(prev|prior|past|hist|hx|baseline|fam)|_(hx|history|before)$")


class FutureSign(StrEnum):
    EVENT_TIME = "its name suggests an event time"
    OUTCOME = "its name suggests an outcome"
    TIMED_EVENT = "it behaves like an event whose time is in the table"
    AFTER_THE_STAY = "known only at discharge; remove this line if you predict then"


def future_columns(values: pa.Table) -> dict[str, FutureSign]:
    """The columns that seem to be known only later, each with the reason."""
    names = [name for name in values.column_names if not _PAST.search(name_key(name))]
    numbers = {name: v for name in names if (v := _numbers(values[name])) is not None}
    flags = {name: v for name, v in numbers.items() if np.isin(v[~np.isnan(v)], (0, 1)).all()}
    times = [n for n in numbers if n not in flags and _EVENT_TIME.search(name_key(n))]
    found = {}
    for name in names:
        if name in times:
            found[name] = FutureSign.EVENT_TIME
        elif _OUTCOME.search(name_key(name)):
            found[name] = FutureSign.OUTCOME
        elif name in flags and any(_ends_follow_up(flags[name], numbers[t]) for t in times):
            found[name] = FutureSign.TIMED_EVENT
    return found


def known_at_discharge(names: Iterable[str]) -> dict[str, FutureSign]:
    """Such as length of stay and costs. Whether they leak depends on when the risk is given."""
    keys = {name: name_key(name) for name in names}
    found = (n for n, key in keys.items() if _AFTER_THE_STAY.search(key) and not _PAST.search(key))
    return dict.fromkeys(found, FutureSign.AFTER_THE_STAY)


def _numbers(column: pa.ChunkedArray) -> Floats | None:
    is_number = pa.types.is_floating(column.type) or pa.types.is_boolean(column.type)
    return column.cast(pa.float64()).to_numpy() if is_number else None


def _ends_follow_up(flag: Floats, time: Floats) -> bool:
    """Many rows reach the end of the study, and none with the flag, which most got after day 0."""
    at_end, flagged = time == np.fmax.reduce(time), flag == 1
    expected = at_end.mean() * flagged.sum()
    is_past = (flagged & (time <= 0)).sum() > flagged.sum() / 2
    return bool(
        expected >= SMALLEST_COUNT and (at_end & flagged).sum() <= expected / 50 and not is_past
    )
