from datetime import datetime, timedelta

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.special import expit, logit

from riskops.evidence.predictions import Levels, Predictions
from riskops.evidence.profile import Histogram, Profile, feature_histogram
from riskops.model.encoding import EncodedFeature
from riskops.monitoring.calibration import check_calibration
from riskops.monitoring.drift import check_variables
from riskops.monitoring.drift_tests import BinnedWindow, DriftTests
from riskops.monitoring.traffic import check_silence, check_volume
from riskops.stats.numerics import numeric_context
from riskops.stats.outcomes import Outcomes
from riskops.stats.sample import Sample

FEATURES = (
    EncodedFeature(name="pulse", low=0, high=200),
    EncodedFeature(name="lab", low=0, high=10),
    EncodedFeature(name="ward", levels=("east", "west", "north")),
    EncodedFeature(name="rare lab", low=-9, high=9),
)
NOW = datetime(2025, 6, 2, 12)


def draw(rows, seed):
    rng = np.random.default_rng(seed)
    return {
        "pulse": rng.normal(80, 12, rows),
        "lab": np.where(rng.random(rows) < 0.05, np.nan, rng.lognormal(0, 0.4, rows)),
        "ward": rng.integers(1, 4, rows) * 1.0,
        "rare lab": np.where(rng.random(rows) < 0.96, np.nan, rng.normal(size=rows)),
    }


REFERENCE = draw(20_000, 0)
PROFILE = Profile(
    independent_rows=20_000, features=tuple(map(feature_histogram, FEATURES, REFERENCE.values()))
)


def alarms(data, patients=None, profile=PROFILE, sparse=None):
    columns, tests = list(data.values()), DriftTests(profile, 0.15)
    patients = np.arange(len(columns[0])) if patients is None else patients
    results = tests.run(BinnedWindow.of(profile, columns, patients, sparse))
    found = check_variables(tests, results, columns, 0.15)
    return {(f.kind, f.variable): f.text for _, f in found if f.state == "alert"}


def some(values, every, replacement):
    return np.where(np.arange(len(values)) % every, values, replacement)


@pytest.mark.parametrize(
    ("variable", "harm", "kind", "words"),
    [
        ("pulse", lambda x: x + 5, "drift", "SD higher"),
        ("pulse", lambda x: 80 + (x - 80) * 1.5, "drift", "unusually high or low"),
        ("pulse", lambda x: x * 0 + 80, "frozen", "one value in 100.0%"),
        ("pulse", lambda x: some(x, 20, 999), "range", "in 5.0% of rows"),
        ("lab", lambda x: x * 88.4, "unit", "about 8"),
        ("lab", lambda x: x / 4, "unit", "about 0.2"),
        ("lab", lambda x: x * np.nan, "missing", "100.0%"),
        ("rare lab", lambda x: x * np.nan, "missing", "100.0%"),
        ("ward", lambda x: some(x, 10, 0), "unseen", "10.0%"),
        ("ward", lambda x: x * 0, "unseen", "100.0%"),
        ("ward", lambda x: some(x, 4, 2), "drift", "is `west`"),
    ],
)
def test_each_fault_gives_one_alert_of_its_kind(variable, harm, kind, words):
    data = draw(2000, 1)
    found = alarms(data | {variable: harm(data[variable])})
    assert list(found) == [(kind, variable)]
    assert words in found[kind, variable]


def test_neither_evidence_nor_size_is_enough_alone():
    large, small = draw(100_000, 1), draw(100, 2)
    assert not alarms(large | {"pulse": large["pulse"] + 1})
    small["pulse"] += 83 - small["pulse"].mean()
    small["ward"][0], small["lab"][1] = 0, 1e6
    assert not alarms(small)


def test_returning_patients_raise_no_false_alarms():
    patients, clustered, naive = np.repeat(np.arange(60), 25), 0, 0
    for seed in range(1, 101):
        data = {name: values[patients] for name, values in draw(60, seed).items()}
        clustered, naive = clustered + bool(alarms(data, patients)), naive + bool(alarms(data))
    assert clustered <= 1 and naive > 50


def test_a_code_that_stops_arriving():
    codes = tuple(Histogram(name=n, kind="sparse", shares=(0, 0.9, 0.1)) for n in ("I10", "E11"))
    sparse = csr_array(np.column_stack([np.arange(1000) % 10 == 0, np.zeros(1000)]))
    found = alarms(draw(1000, 1), None, PROFILE.model_copy(update={"sparse": codes}), sparse)
    assert list(found) == [("drift", "E11")]


def test_the_profile_holds_no_value_and_no_small_count():
    assert not np.isin(PROFILE.features[0].edges, REFERENCE["pulse"]).any()
    one, nine = (np.where(np.arange(500) < n, np.nan, 1.0) for n in (1, 9))
    shares = [feature_histogram(FEATURES[2], values).shares[0] for values in (one, nine)]
    assert shares == pytest.approx([0.011, 0.011], abs=3e-4)


def calibration(truth, rows=2000, seed=0, repeats=1, censor=False):
    rng = np.random.default_rng(seed)
    risk, side = expit(rng.normal(-2.4, 0.8, rows)), np.arange(rows) % 8 // 7
    outcomes = Outcomes.binary(rng.random(rows) < truth(risk, side))
    if censor:
        event, left = np.where(outcomes.event, rng.random(rows), 9), rng.random(rows) * 1.5
        outcomes = Outcomes.within((event < left) * 1, np.minimum(event, left), 1)
    each = np.repeat(np.arange(rows), repeats)
    groups = {"side": Levels(("left", "right"), side[each])}
    p = Predictions(Sample.of(outcomes[each], each), risk[each], each * 0, subgroups=groups)
    with numeric_context():
        found = list(check_calibration(p, 1.2, None))
    return {(f.kind, f.variable) for f in found if f.state == "alert"}


def test_calibration_level_slope_and_subgroups():
    assert ("calibration", "risk") in calibration(lambda risk, _: risk * 1.5)
    assert ("slope", "risk") in calibration(lambda r, _: expit(logit(r) / 2 - 1), 5000)
    assert calibration(lambda r, side: r * (1 + 0.9 * side), 8000) == {
        ("calibration", "side = right")
    }


def test_a_long_good_past_hides_no_decay_and_a_repair_shows():
    place = np.arange(100_000)
    decayed = calibration(lambda r, _: r * np.where(place > 96_000, 1.5, 1), len(place))
    assert ("calibration", "risk") in decayed
    repaired = calibration(lambda r, _: r * np.where(place < 70_000, 1.5, 1), len(place))
    assert ("calibration", "risk") not in repaired


@pytest.mark.parametrize("how", [{"repeats": 10, "rows": 300}, {"censor": True}])
def test_calibrated_risks_pass(how):
    assert sum(bool(calibration(lambda r, _: r, seed=s, **how)) for s in range(40)) <= 1


def test_silence_and_volume_allow_for_weekends():
    hours = np.arange("2025-04-01T00", "2025-06-02T12", dtype="M8[h]").astype("M8[us]")
    logged = hours[np.is_busday(hours.astype("M8[D]"))]
    friday = logged[logged < np.datetime64("2025-05-31")]
    assert check_silence(friday, NOW, NOW, None).state == "ok"
    assert check_silence(friday, NOW + timedelta(3), NOW, None).state == "alert"
    assert check_silence(friday, NOW, NOW, timedelta(1)).state == "alert"
    assert check_silence(logged[:0], NOW, NOW, None).state == "too little data"
    assert check_silence(logged[:0], NOW + timedelta(5), NOW, None).state == "alert"
    assert check_volume(logged, NOW).state == "ok"
    assert check_volume(np.append(logged[:-120], logged[-120::4]), NOW).state == "alert"
    assert check_volume(logged[-200:], NOW).state == "too little data"
