"""Random timelines, against a plain reading of the rules of time."""

import random
from datetime import datetime, time, timedelta
from typing import NamedTuple

import numpy as np
import pytest
from records_support import from_files

from riskops.cohort.events import aggregates

DAY, TICK = timedelta(days=1), timedelta(microseconds=1)
UNTIL = datetime(1970, 1, 25) - TICK
DATA = """{observed_until: 1970-01-24, patients: {table: p.csv, subject: who, death: death},
  events: [{table: e.csv, subject: who, time: start, code: code, value: value, end: stop,
            known: told, domain: drug}]}"""
KINDS = ["any", "active", "count", "days", "first", "last", "min", "max", "mean", "sum", "change"]
KINDS += ["slope", "days_since", "days_since_first", "recency"]
WINDOWS = {"all": "", "recent": ", within: 5d", "lagged": ", within: 9d, lag: 36h"}
WINDOWS["since"] = ", since: anchor"
LASTING = ["active", "days"]


def stated(kinds, windows):
    bands = {"recency": ", bands: [1d, 4d]"}
    return "".join(
        f"\n  {kind}_{name}: {{{kind}: x{WINDOWS[name]}{bands.get(kind, '')}}}"
        for kind in kinds
        for name in windows
    )


VARIABLES = stated(KINDS, WINDOWS)


class Event(NamedTuple):
    who: int
    code: str
    start: datetime
    stop: datetime
    told: datetime
    value: float | None


def is_dated(moment):
    return moment.time() == time.max


def day_start(moment):
    return datetime.combine(moment, time.min) if is_dated(moment) else moment


def draw(rng, earliest=datetime(1969, 12, 15), days=40):
    """Few distinct times, on both sides of 1970, so that ties and edges are common."""
    clock = rng.choice([time(0), time(12), time.max])
    return max(earliest, datetime.combine(earliest + rng.randrange(days) * DAY, clock))


def timelines(seed):
    rng, events = random.Random(seed), []
    for who in range(120):
        for code in rng.choices(["X", "VISIT", "BAD", "RIVAL", "ANCHOR"], [14, 3, 1, 1, 2], k=22):
            start = draw(rng)
            told = draw(rng, start, 3) if rng.random() < 0.3 else start
            value = rng.choice([None, 0.1, 1.3, 2.0, -4.5])
            events.append(Event(who, code, start, draw(rng, start, 4), told, value))
    events = list(dict.fromkeys(events))  # Equal rows count once.
    return events, {who: draw(rng) if rng.random() < 0.3 else None for who in range(120)}


def build(folder, events, deaths, outcome="{}", variables=VARIABLES):
    def cell(value):
        is_date = isinstance(value, datetime) and is_dated(value)
        return "" if value is None else str(value.date() if is_date else value)

    files = {
        "e.csv": "\n".join(",".join(map(cell, row)) for row in [Event._fields, *events]),
        "p.csv": "\n".join(["who,death", *(f"{w},{cell(d)}" for w, d in deaths.items())]),
    }
    concepts = "{x: [X], rival: [RIVAL], anchor: [ANCHOR]}"
    text = f"concepts: {concepts}\noutcome: {outcome}\nvariables: {variables}"
    return from_files(folder, files, DATA, text)


def plain_variables(own, t, window):
    own = [e for e in own if e.told <= t]
    closes = t - 1.5 * DAY if window == "lagged" else t
    opens = {"recent": t - 5 * DAY, "lagged": t - 9 * DAY}.get(window, datetime.min)
    if window == "since":
        opens = max((day_start(e.start) for e in own if e.code == "ANCHOR"), default=datetime.max)
    begun = [e for e in own if e.code == "X" and e.start <= closes]
    seen = sorted(e.start for e in begun if e.start >= opens)
    pairs = sorted((e.start, e.value) for e in begun if e.start >= opens and e.value is not None)
    values, spread = [v for _, v in pairs], len({start for start, _ in pairs}) > 1
    lasting = [e for e in begun if e.stop >= opens]
    covered = {
        day
        for e in lasting
        for day in range(max(e.start, opens).toordinal(), min(e.stop, closes).toordinal() + 1)
    }
    since = (t - seen[-1]) / DAY if seen else None
    return {
        "any": bool(seen),
        "active": any(e.stop >= t or window in ("recent", "lagged") for e in lasting),
        "count": len(seen),
        "days": len(covered),
        "first": values[0] if values else None,
        "last": values[-1] if values else None,
        "min": min(values, default=None),
        "max": max(values, default=None),
        "mean": np.mean(values) if values else None,
        "sum": sum(values) if values else None,
        "change": values[-1] - values[0] if spread else None,
        "slope": pairs if spread else None,
        "days_since": since,
        "days_since_first": (t - seen[0]) / DAY if seen else None,
        "recency": 0 if since is None else 3 if since <= 1 else 2 if since <= 4 else 1,
    }


def slope(pairs):
    x = np.array([(start - pairs[0][0]) / DAY for start, _ in pairs])
    y = np.array([value for _, value in pairs])
    return (x - x.mean()) @ (y - y.mean()) / ((x - x.mean()) ** 2).sum()


# A spec with only short windows makes riskops leave older events unread.
@pytest.mark.parametrize("windows", [list(WINDOWS), ["recent"], ["recent", "lagged"], ["since"]])
@pytest.mark.parametrize("kinds", [KINDS, LASTING, [k for k in KINDS if k not in LASTING]])
def test_every_aggregate_equals_a_plain_reading(tmp_path, monkeypatch, kinds, windows):
    monkeypatch.setattr(aggregates, "_BLOCK_ROWS", 150)
    events, deaths = timelines(1)
    rows = build(tmp_path, events, deaths, variables=stated(kinds, windows)).table().to_pylist()
    assert len(rows) > 200
    for row in rows:
        own = [e for e in events if e.who == int(row["subject"])]
        for window in windows:
            plain = plain_variables(own, row["index_time"], window)
            for kind, want in ((kind, plain[kind]) for kind in kinds):
                if kind == "slope" and want:
                    if want[-1][0] - want[0][0] == TICK:
                        continue  # A microsecond apart: the slope is mostly rounding.
                    want = slope(want)
                assert row[f"{kind}_{window}"] == pytest.approx(want, abs=1e-8), (kind, window)


def plain_label(own, death, t, rule, after):
    """The status and days of follow-up, or None for a row that leaves."""
    if death and death.time() == time.min:
        death = datetime.combine(death, time.max)
    if death and death.date() == t.date() and is_dated(t):
        death = t + TICK
    if death and death <= t:
        return None
    outcome = min((e.start for e in own if e.code == "BAD" and e.start > t), default=None)
    rivals = [e.start for e in own if e.code == "RIVAL" and e.start > t] + [death] * bool(death)
    rival, closes = min(rivals, default=datetime.max), t + 10 * DAY
    if outcome and is_dated(outcome) and outcome.date() == t.date():
        return None
    if is_dated(t) and any(e.code == "BAD" and e.start.date() == t.date() for e in own):
        return None
    if outcome and day_start(outcome) <= rival and min(outcome, rival) <= closes:
        when = min(outcome, rival)
        ended_early = closes > UNTIL and closes < rival
        leaves = when <= t + after or (rule == "exclude" and ended_early)
        return None if leaves else (1, (when - t) / DAY)
    if rival <= closes:
        return 2, (rival - t) / DAY
    if closes <= UNTIL or rule == "negative":
        return 0, 10
    return (0, (UNTIL - t) / DAY) if rule == "weight" else None


@pytest.mark.parametrize("rule", ["weight", "exclude", "exclude_non_cases", "negative"])
def test_every_label_equals_a_plain_reading(tmp_path, rule):
    events, deaths = timelines(len(rule))
    after = DAY * (rule == "weight")
    outcome = (
        f"{{window: 10d, after: {after.days}d, competing: rival, incomplete_follow_up: {rule}}}"
    )
    found = build(tmp_path, events, deaths, outcome, "{}").table().to_pylist()
    want = {}
    for who, t in {(e.who, e.start) for e in events if e.code == "VISIT"}:
        if label := plain_label([e for e in events if e.who == who], deaths[who], t, rule, after):
            want[who, t] = label
    got = {(int(r["subject"]), r["index_time"]): (r["outcome"], r["follow_up"]) for r in found}
    assert got == want
    assert {status for status, _ in want.values()} == {0, 1, 2}


def test_nothing_after_the_index_time_changes_a_variable(tmp_path):
    rng, t = random.Random(0), datetime(1970, 1, 5, 12)
    events, deaths = timelines(2)
    events = [e for e in events if e.code in ("X", "ANCHOR")]
    events += [Event(who, "VISIT", t, t, t, None) for who in deaths]
    later = t + DAY
    changed = [
        e._replace(stop=draw(rng, later, 9)) if e.stop > t else e for e in events if e.told <= t
    ]
    changed += [Event(who, "X", t - DAY, t, later, 9.0) for who in deaths]
    changed += [
        Event(who, code, later, later, later, 7.0) for who in deaths for code in ("X", "BAD")
    ]
    before = build(tmp_path, events, dict.fromkeys(deaths))
    after = build(tmp_path, changed, dict.fromkeys(deaths, later))
    assert (len(before), before.events, after.events) == (120, 0, 120)
    assert before.variables.equals(after.variables)
