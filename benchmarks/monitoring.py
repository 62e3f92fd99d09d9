"""The monitor's false alarms, power and speed, beside Evidently's default preset.

python benchmarks/monitoring.py errors [--windows 2000] [--readmission SPEC]
python benchmarks/monitoring.py peer [--windows 10]
python benchmarks/monitoring.py speed [--rows 100000]
"""

import argparse
import tempfile
import time
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.special import expit, logit

import riskops
from riskops import Settings
from riskops.cohort import build_dataset
from riskops.cohort.plan import Feature
from riskops.evidence.predictions import Levels, Predictions
from riskops.evidence.profile import Profile, feature_histogram, independent_rows, output_histograms
from riskops.model.cutoffs import Cutoff
from riskops.model.encoding import Encoding, fit_feature_encoding
from riskops.monitoring.calibration import check_calibration
from riskops.monitoring.drift import check_variables, severities
from riskops.monitoring.drift_tests import BinnedWindow, DriftTests
from riskops.spec.monitoring import Monitoring
from riskops.stats.numerics import numeric_context
from riskops.stats.outcomes import Outcomes
from riskops.stats.sample import Sample

DEFAULTS = Monitoring()
KINDS = ["normal"] * 40 + ["lab"] * 25 + ["count"] * 10 + ["flag"] * 15 + ["category"] * 10
NAMES = [f"{kind}_{i}" for i, kind in enumerate(KINDS)]
CUTOFFS = {"high": Cutoff(risk=0.2)}
REFERENCE_ROWS, REFERENCES = 5000, 20
FAULTS = {  # The variables that it may strike, what it does, and the kind of alert expected.
    "a shift of 0.3 SD": (range(40), lambda x, rng: x + 0.3 * np.nanstd(x), "drift"),
    "missingness from 5% to 25%": (
        range(65),
        lambda x, rng: np.where(rng.random(len(x)) < 0.2 / 0.95, np.nan, x),
        "missing",
    ),
    "a lab changing units": (range(40, 65), lambda x, rng: x * rng.choice([2.2, 18, 88.4]), "unit"),
}


def draw(rng, rows):
    """100 correlated variables, then the risk and a flag. Measurements are 5% missing."""
    common, columns = rng.standard_normal(rows), []
    for i, kind in enumerate(KINDS):
        z = 0.4 * common + np.sqrt(0.84) * rng.standard_normal(rows)
        if kind in ("normal", "lab"):
            z = z if kind == "normal" else np.exp(0.5 * z).round(2)
            z[rng.random(rows) < 0.05] = np.nan
        elif kind == "count":
            z = np.floor(np.exp(z - 0.5))
        elif kind == "flag":
            z = (z > (i - 75) / 5) * 1.0
        else:
            z = np.minimum(np.floor(np.exp(z + 0.5)), 11) + 1
        columns.append(z)
    risk = expit(-2.5 + 0.9 * common)
    return [*columns, risk, CUTOFFS["high"].flags(risk) * 1.0]


def profile_of(columns):
    features = []
    for name, kind, values in zip(NAMES, KINDS, columns, strict=False):
        cells = pa.chunked_array([pa.array(values, from_pandas=True)])
        encoded = fit_feature_encoding(Feature(name=name, kind="number"), cells)
        if kind == "category":
            encoded = encoded.model_copy(update={"levels": tuple("abcdefghijkl")})
        features.append(feature_histogram(encoded, values))
    outputs = output_histograms(columns[-2], columns[-2], CUTOFFS)
    return Profile(independent_rows=len(columns[0]), features=features, outputs=outputs)


def is_alarmed(tests, codes, patients):
    return (severities(tests, tests.run(BinnedWindow(codes, patients))) == 3).any()


def stable(rng, windows):
    """Windows are drawn from a pool, binned once for each of several references."""
    pool, alarms = draw(rng, 300_000), dict.fromkeys((200, 2000, 50_000), 0)
    for _ in range(REFERENCES):
        profile = profile_of(draw(rng, REFERENCE_ROWS))
        tests = DriftTests(profile, DEFAULTS.least_shift)
        codes = np.column_stack(BinnedWindow.of(profile, pool, None, None).codes)
        for rows in alarms:
            for _ in range(windows // REFERENCES):
                window = np.asfortranarray(codes[rng.integers(len(codes), size=rows)])
                alarms[rows] += is_alarmed(tests, list(window.T), np.arange(rows))
    for rows, count in alarms.items():
        say(f"Stable windows of {rows:,} rows with an alert", count, windows)


def readmission(rng, windows, spec):
    """All the stays of random patients, none of whom is among the reference's third."""
    dataset = build_dataset(riskops.check(spec), Settings.from_environment())
    rows, alarms = dataset.rows, dict.fromkeys((200, 2000, 20_000), 0)
    for _ in range(REFERENCES):
        is_reference = (rng.random(rows.patients.max() + 1) < 1 / 3)[rows.patients]
        reference, rest = (rows.take(np.flatnonzero(m)) for m in (is_reference, ~is_reference))
        encoding = Encoding.of(dataset.plan.features, reference)
        histograms = map(feature_histogram, encoding.dense, encoding.matrix(reference).dense.T)
        size = independent_rows(reference.patients)
        profile = Profile(independent_rows=size, features=tuple(histograms))
        tests = DriftTests(profile, DEFAULTS.least_shift)
        codes = BinnedWindow.of(profile, list(encoding.matrix(rest).dense.T), None, None).codes
        for size in alarms:
            for _ in range(windows // REFERENCES):
                chosen = rng.random(rest.patients.max() + 1) < size / len(rest)
                kept = np.flatnonzero(chosen[rest.patients])
                alarms[size] += is_alarmed(tests, [c[kept] for c in codes], rest.patients[kept])
    for size, count in alarms.items():
        say(f"Readmission windows of about {size:,} rows with an alert", count, windows)


def with_fault(rng, fault):
    among, harm, _ = FAULTS[fault]
    columns, target = draw(rng, 2000), rng.choice(among)
    columns[target] = harm(columns[target], rng)
    return columns, NAMES[target]


def power(rng, windows):
    profiles = [profile_of(draw(rng, REFERENCE_ROWS)) for _ in range(REFERENCES)]
    compiled = [DriftTests(profile, DEFAULTS.least_shift) for profile in profiles]
    for fault, (_, _, kind) in FAULTS.items():
        caught = 0
        for i in range(windows):
            (columns, target), tests = with_fault(rng, fault), compiled[i % REFERENCES]
            results = tests.run(
                BinnedWindow.of(profiles[i % REFERENCES], columns, np.arange(2000), None)
            )
            found = check_variables(tests, results, columns, DEFAULTS.least_shift)
            caught += any(
                (f.state, f.kind, f.variable) == ("alert", kind, target) for _, f in found
            )
        say(f"Caught as `{kind}`, with the variable named: {fault}", caught, windows)
    caught = sum(is_miscalibrated(outcomes(rng, 2000, 1.5)) for _ in range(windows))
    say("Caught: 1.5 times the predicted 10% of events", caught, windows)


def outcomes(rng, rows, factor):
    risk = expit(logit(0.08) + 0.75 * rng.standard_normal(rows))
    sample = Sample.of(Outcomes.binary(rng.random(rows) < factor * risk))
    groups = {"sex": Levels(("female", "male"), rng.integers(2, size=rows))}
    return Predictions(sample, risk, np.zeros(rows, dtype=int), subgroups=groups)


def is_miscalibrated(p, variable="risk"):
    found = check_calibration(p, DEFAULTS.least_miscalibration, None)
    return any(f.state == "alert" and variable in (None, f.variable) for f in found)


def weekly_looks(rng, years):
    for rows in (50, 200):
        alarms = 0
        for _ in range(years):
            p, week = outcomes(rng, 52 * rows, 1), np.arange(52 * rows) // rows
            alarms += any(is_miscalibrated(p[week <= look], None) for look in range(52))
        say(f"Calibrated years of {rows} outcomes a week with an alert", alarms, years)


def frame_of(columns):
    frame = pd.DataFrame(dict(zip(NAMES, columns, strict=False)))
    return frame.astype({name: str for name in NAMES if name.startswith("category")})


def preset(current, reference):
    from evidently import Report
    from evidently.presets import DataDriftPreset

    return Report([DataDriftPreset()], include_tests=True).run(current, reference)


def peer(rng, windows):
    def flagged(columns):
        results = preset(frame_of(columns), frame_of(draw(rng, REFERENCE_ROWS))).tests_results
        failed = (test.metric_config.params for test in results if test.status.value == "FAIL")
        return {params["column"] for params in failed if "column" in params}

    for rows in (200, 2000):
        alarms = sum(bool(flagged(draw(rng, rows))) for _ in range(windows))
        say(f"DataDriftPreset, stable windows of {rows:,} rows with a flag", alarms, windows)
    for fault in FAULTS:
        cases = (with_fault(rng, fault) for _ in range(windows))
        say(f"DataDriftPreset, caught: {fault}", sum(t in flagged(c) for c, t in cases), windows)


def speed(rng, rows):
    """Both start from columns in memory and end with a page on disk. riskops's time includes
    the profile, which in use is built once, at training."""
    from riskops.monitoring.datasets import current_dataset
    from riskops.monitoring.metrics.drift import ExpectedPerformance, VariableDrift
    from riskops.monitoring.report import run_report

    def ours(current, reference, file):
        profile, features = profile_of(reference), dict(zip(NAMES, current, strict=False))
        dataset = current_dataset(features, current[-2], np.arange(rows))
        metrics = [
            VariableDrift(profile=profile, cutoffs=CUTOFFS, least_shift=DEFAULTS.least_shift),
            ExpectedPerformance(cutoffs=CUTOFFS),
        ]
        run_report("benchmark", metrics, dataset, {}, datetime.now()).snapshot().save_html(file)

    current, reference = draw(rng, rows), draw(rng, rows)
    current[0] = current[0] + 0.3
    frames = frame_of(current), frame_of(reference)
    preset(*(frame.iloc[:200, :2] for frame in frames))  # Imports are not timed.
    with tempfile.TemporaryDirectory() as folder:
        file, start = str(Path(folder) / "report.html"), time.perf_counter()
        ours(current, reference, file)
        middle = time.perf_counter()
        preset(*frames).save_html(file)
        mine, theirs = middle - start, time.perf_counter() - middle
    print(f"{rows:,} rows × 100 variables: riskops {mine:.2f} s, DataDriftPreset {theirs:.1f} s")
    print(f"{theirs / mine:.1f}× faster")


def say(what, count, total):
    print(f"{what}: {count} of {total:,} ({count / total:.2%})", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["errors", "peer", "speed"])
    parser.add_argument("--windows", type=int)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--readmission", type=Path, help="The readmission spec, with its data.")
    options, rng = parser.parse_args(), np.random.default_rng(0)
    if options.part == "speed":
        speed(rng, options.rows)
    elif options.part == "peer":
        peer(rng, options.windows or 10)
    else:
        windows = max((options.windows or 2000) // REFERENCES, 1) * REFERENCES
        with numeric_context():
            stable(rng, windows)
            power(rng, windows // 4)
            weekly_looks(np.random.default_rng(1), windows // 20)
            if options.readmission:
                readmission(np.random.default_rng(2), windows, options.readmission)


if __name__ == "__main__":
    main()
