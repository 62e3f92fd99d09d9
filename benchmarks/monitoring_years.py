"""The monitor over a model's life: dead feeds, the cost of a check, and three simulated years.

python benchmarks/monitoring_years.py feeds [--years 10]
python benchmarks/monitoring_years.py cost [--rows 300000] [--days 100]
python benchmarks/monitoring_years.py life [--every 1]
"""

import argparse
import os
import resource
import sys
import tempfile
import time
from datetime import timedelta
from pathlib import Path

import numpy as np

import riskops
from riskops.evidence.profile import Profile, feature_histogram
from riskops.model.encoding import EncodedFeature
from riskops.monitoring.drift_tests import BinnedWindow
from riskops.monitoring.feeds import FeedState, check_feeds

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from monitoring_support import START, discharges, live_bundle, live_model, three_years

SHARES = np.array([0.08, 0.007, *np.geomspace(0.003, 0.4, 48)])


def daily_checks(rng, rows, shares):
    """Each day's alarms, for 50 flags whose reference had 5,000 rows."""
    reference = (rng.random((5000, len(SHARES))) < SHARES).T * 1.0
    flags = (EncodedFeature(name=str(i), low=0, high=1) for i in range(len(SHARES)))
    profile = Profile(
        independent_rows=5000, features=tuple(map(feature_histogram, flags, reference))
    )
    state = FeedState()
    for day in range(365):
        now, columns = START + timedelta(day), (rng.random((rows, len(SHARES))) < shares(day)).T
        window = BinnedWindow.of(
            profile, list(columns * 1.0), rng.integers(50_000, size=rows), None
        )
        alarms, state = check_feeds(profile, window, np.full(rows, np.datetime64(now)), state, now)
        yield {alarm.variable for alarm in alarms}


def feeds(years):
    rng = np.random.default_rng(0)
    for rows in (21, 300):
        false = sum(
            len(set().union(*daily_checks(rng, rows, lambda _: SHARES))) for _ in range(years)
        )
        print(f"{rows} rows a day: {false} false alarms in {years} years of daily checks")
    for flag, rows in ((0, 21), (1, 100)):

        def shares(day, flag=flag):
            return np.where((np.arange(len(SHARES)) == flag) & (day >= 5), 0, SHARES)

        runs = (enumerate(daily_checks(rng, rows, shares), -4) for _ in range(4 * years))
        days = np.array([next((d for d, found in run if str(flag) in found), 365) for run in runs])
        print(
            f"A {SHARES[flag]:.1%} flag, stuck at {rows} rows a day, in {len(days)} runs: median "
            f"{np.median(days) * rows:,.0f} rows; longest {days.max() * rows:,}; "
            f"{(days * rows <= 3000).sum()} within 3,000"
        )


def cost(bundle, rows, days):
    """CPU seconds for a daily check of 1,000 new rows and their outcomes, after a long past."""
    with live_model(bundle) as model:
        for day in range(-40 - days, -40):
            model.day, frame = day, discharges(rows // days, day)
            model.score(frame)
            model.report(frame)
        seconds = []
        for model.day in range(-1, 4):
            frame = discharges(1000, model.day - 35)
            model.score(frame)
            model.report(frame)
            started = time.process_time()
            riskops.monitor("test")
            seconds.append(time.process_time() - started)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{rows:,} rows over {days:,} days: first check {seconds[0]:.1f} s, ", end="")
    print(f"then {np.median(seconds[1:]):.2f} s; peak memory {peak:,.0f} MB")


def life(bundle, every):
    for alert in three_years(bundle, every)[0]:
        days = [
            when and (when - START).days
            for when in (alert.since, alert.opened_at, alert.resolved_at)
        ]
        what = f"incident {alert.incident}: {alert.kind} `{alert.variable}`"
        print(f"{what}; since, opened and resolved on days {days}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("what", choices=["feeds", "cost", "life"])
    for name, default in {"years": 10, "rows": 300_000, "days": 100, "every": 1}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in ("MLFLOW_TRACKING_URI", "RISKOPS_LOG_URI"):
            os.environ.pop(name, None)
        os.environ.update(RISKOPS_HOME=f"{scratch}/live", RISKOPS_USER="author")
        if options.what == "feeds":
            feeds(options.years)
        elif options.what == "cost":
            cost(live_bundle(Path(scratch)), options.rows, options.days)
        else:
            life(live_bundle(Path(scratch)), options.every)
