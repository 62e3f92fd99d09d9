"""A live model on a clock that the caller controls, and three years of its life."""

import re
import shlex
from collections import defaultdict
from contextlib import closing, contextmanager
from datetime import datetime, timedelta
from unittest import mock

import numpy as np
import pandas as pd
from registry_support import acting
from scipy.special import expit
from serving_support import approved, sealed
from support import settings, write_spec
from typer.testing import CliRunner

import riskops
from riskops.cli import app
from riskops.core import clock
from riskops.prediction_log import Outcome, PredictionLog

SPEC = """
data: {table: rows.csv, id: stay, subject: patient, time: left}
cohort: {include: {adult: age >= 18}}
features: [age, weight, marker, dialysis, ward]
baseline: {name: bedside score, points: round(marker)}
thresholds: {call: {top: 0.1}}
subgroups: [ward, race]
validation: {outer: 2, inner: 2, trials: 1}
"""
START = datetime(2030, 1, 1)


def discharges(rows, day, odds=1.0, seed=0):
    """One day's stays, with the outcome `y`. A few patients come back."""
    rng = np.random.default_rng([seed, (day + 1000) % 2**31])
    frame = pd.DataFrame(
        {
            "stay": [f"{day}-{i}" for i in range(rows)],
            "patient": rng.integers(30_000, size=rows).astype(str),
            "left": (START + timedelta(day, hours=8)).isoformat(),
            "age": rng.integers(15, 95, rows) * 1.0,
            "weight": rng.normal(78, 14, rows).round(1),
            "marker": rng.normal(size=rows).round(2),
            "dialysis": (rng.random(rows) < 0.08) * 1,
            "ward": rng.choice(["east", "west"], rows),
            "race": rng.choice(["a", "b", "c"], rows, p=[0.6, 0.3, 0.1]),
        }
    )
    score = frame.eval("-2.3 + (age - 55) / 50 + (weight - 78) / 40 + 0.7 * marker + dialysis")
    return frame.assign(y=(rng.random(rows) < expit(score + np.log(odds))) * 1)


def live_bundle(folder, more=""):
    return sealed(write_spec(folder, SPEC + more, discharges(20_000, -400)))


class LiveModel:
    """Scores and logs as the endpoint does. Time stands at noon on `day`."""

    def __init__(self, log):
        self.log, self.day, self._ticks = log, 0, 0
        self.take_up_champion()

    def take_up_champion(self):
        self.scorer = riskops.load("test").scorer

    def time_ns(self):
        self._ticks += 1
        return (clock.to_micros(START + timedelta(self.day, hours=12)) + self._ticks) * 1000

    def score(self, frame):
        scorer, risks = self.scorer, []
        for rows in scorer.builder.read(frame) if len(frame) else ():
            scores = scorer.score(rows)
            self.log.append(scorer.version, scorer.bundle, scores, ["ward"] * len(rows))
            risks += scores.risk.tolist()
        return np.array(risks)

    def report(self, frame, **more):
        words = np.where(frame.y, "event", "none").tolist()
        self.send(
            [Outcome(id=i, outcome=w, **more) for i, w in zip(frame.stay, words, strict=True)]
        )

    def send(self, outcomes):
        self.log.record_outcomes("test", outcomes, "ehr")


@contextmanager
def live_model(bundle, **spec):
    approved(bundle, **spec)
    with closing(PredictionLog(settings())) as log:
        model = LiveModel(log)
        with mock.patch.object(clock, "time_ns", model.time_ns):
            yield model


def follow_advice(alert):
    """Run the first command that an alert prints."""
    command = re.search(r"`riskops ([^`]*)`", alert.message)[1]
    return CliRunner().invoke(app, shlex.split(command), catch_exceptions=False)


# The kind of alert that each fault should raise, with the fault's first and last days.
FAULTS = {
    "silence": (148, 155),
    "volume": (260, 275),
    "unit": (380, 400),
    "overdue": (500, 545),
    "frozen": (600, 625),
    "cohort": (700, 712),
    "calibration": (780, 1000),
}


def three_years(bundle, every, seed=0):
    """Every alert that a check on each `every`th day raises. Sixty patients leave each day.

    Throughout, a tenth of requests are retried, events are reported first, a second event follows
    some, old messages are replayed, and a fiftieth of outcomes are wrong until they are corrected.
    """
    rng, post = np.random.default_rng(seed), defaultdict(list)

    def during(kind):
        return FAULTS[kind][0] <= day <= FAULTS[kind][1]

    def later(days, stay, outcome, on, **more):
        stated = {"id": stay, "outcome": outcome, "time": START + timedelta(day + on, hours=9)}
        post[day + days].append(stated | more)

    with live_model(bundle) as model:
        for day in range(3 * 365):
            model.day, decay = day, np.clip((day - FAULTS["calibration"][0]) / 150, 0, 1)
            rows = 0 if during("silence") else rng.poisson(15 if during("volume") else 60)
            sent = true = discharges(rows, day, 1 + 0.8 * decay, seed + 1)
            sent = sent.assign(weight=sent.weight * 2.2) if during("unit") else sent
            sent = sent.assign(dialysis=0) if during("frozen") else sent
            sent = sent.assign(age=np.nan) if during("cohort") else sent
            model.score(pd.concat([sent, sent[rng.random(rows) < 0.1]]))
            for stay, y in zip(true.stay, true.y, strict=True):
                on, delay = int(rng.integers(3, 30)), int(rng.integers(1, 6))
                later(2, stay, "none", 1)
                later(45, stay, "none", 1)
                if y:
                    later(on + delay, stay, "event", on)
                    later(51, stay, "event", 50)
                elif rng.random() < 0.02:
                    later(on + 1, stay, "event", on)
                    later(33, stay, "none", 31, correction=True)
                    later(60, stay, "event", on)
                else:
                    later(31 + delay, stay, "none", 31)
            due = post.pop(day, [])
            if during("overdue"):  # Only events get through, and the rest follow when it is mended.
                post[day + 1] += [each for each in due if each["outcome"] == "none"]
                due = [each for each in due if each["outcome"] != "none"]
            model.send([Outcome(**each) for each in due])
            for first, last in (FAULTS["unit"], FAULTS["frozen"]):
                if day == last + 1:
                    period = ((START + timedelta(each)).date() for each in (first, last))
                    riskops.void("test", *period, "The feed was broken")
            if day == FAULTS["calibration"][1]:
                done = follow_advice(riskops.alerts("test")[0])
                assert done.exit_code == 0, done.output
                with acting("reviewer"):
                    riskops.approve("test/2")
                model.take_up_champion()
            if day % every == 0:
                result = riskops.monitor("test")
        return riskops.alerts("test", resolved=True), result
