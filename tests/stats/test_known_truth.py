"""Statistics on simulated patients, whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from riskops.evidence.assess import assess
from riskops.evidence.predictions import BaselineValues, Flags, Levels, Predictions
from riskops.stats.calibration import calibration_slope, cox_slope
from riskops.stats.censoring import depends_on
from riskops.stats.outcomes import Outcomes
from riskops.stats.pooling import random_effects
from riskops.stats.sample import Sample


def calibrated(rows, rng):
    risk = expit(rng.normal(-1.5, 1, rows))
    return risk, rng.random(rows) < risk


def predictions(risk, event, **more):
    return Predictions(Sample.of(Outcomes.binary(event)), risk, np.zeros(len(risk), int), **more)


def test_the_slope_is_one_where_hazards_are_not_proportional():
    rng = np.random.default_rng(0)
    risk, event = calibrated(20_000, rng)
    time = np.where(event, rng.random(20_000) ** (1 + 25 * risk), 2)
    lost = rng.uniform(0, 3, 20_000)
    status = (time < lost).astype(int)
    sample = Sample.of(Outcomes.within(status, np.minimum(time, lost), 1.0, timed=True))
    slope = calibration_slope(sample, risk).value
    assert slope == pytest.approx(1, abs=0.05)
    assert cox_slope(sample, risk).value > slope + 0.05
    fit = LogisticRegression(C=1e12, tol=1e-10).fit(
        logit(risk)[:, None], sample.event, sample.weight
    )
    assert slope == pytest.approx(fit.coef_[0, 0], abs=1e-5)


def test_three_certain_risks_barely_move_the_slope():
    risk, event = calibrated(2000, np.random.default_rng(1))
    sample, spoiled = Sample.of(Outcomes.binary(event)), risk.copy()
    spoiled[:3] = ~event[:3]
    clean = calibration_slope(sample, risk).value
    assert calibration_slope(sample, spoiled).value == pytest.approx(clean, abs=0.04)


def test_independent_censoring_is_seldom_taken_for_dependent():
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(100):
        features = np.hstack([rng.normal(size=(600, 5)), rng.random((600, 20)) < 0.01])
        ends = np.stack([rng.uniform(0, 3, 600), rng.exponential(3 * np.exp(features[:, 0]))])
        outcomes = Outcomes.within(ends.argmin(0), ends.min(0), 1.0)
        alarms += depends_on(outcomes, np.arange(600), features)
    assert alarms <= 2


def test_pooling_equals_metafor(shared):
    sites = pd.read_csv(shared / "reference/pooling/sites.csv")
    expected = pd.read_csv(shared / "reference/pooling/pooled.csv", index_col="name")
    area = sites.auroc
    for name, (values, errors, back) in {
        "auroc": (logit(area), sites.auroc_se / (area * (1 - area)), expit),
        "oe": (np.log(sites.oe), sites.log_oe_se, np.exp),
        "slope": (sites.slope, sites.slope_se, float),
    }.items():
        found = random_effects(values.to_numpy(), errors.to_numpy(), back).model_dump()
        assert found == pytest.approx(expected.loc[name, list(found)].to_dict(), abs=1e-6)


def test_the_gap_between_many_equal_groups_allows_for_their_number():
    rng, shown = np.random.default_rng(0), []
    groups = Levels(tuple("abcdefgh"), np.arange(4000) % 8)
    for _ in range(20):
        risk, event = calibrated(4000, rng)
        p = predictions(risk, event, flags={"t": Flags(risk > 0.2, 0.2)}, subgroups={"g": groups})
        gaps = assess(p).fairness["g"]
        shown += [gaps.oe_ratio.lower > 1, *(m.lower > 0 for m in gaps.thresholds["t"].values())]
    assert len(shown) == 60
    assert sum(shown) <= 4


def test_a_true_gap_is_within_its_interval():
    risk, event = calibrated(20_000, np.random.default_rng(1))
    groups = Levels(("a", "b"), np.arange(20_000) % 2)
    told = np.where(groups.codes, risk / 2, risk)
    p = predictions(told, event, flags={"t": Flags(told > 0.2, 0.2)}, subgroups={"g": groups})
    gaps = assess(p).fairness["g"]
    assert 1.7 < gaps.oe_ratio.lower < 2 < gaps.oe_ratio.upper
    true = risk[(risk > 0.2) & (risk <= 0.4)].sum() / risk.sum()
    gap = gaps.thresholds["t"]["sensitivity"]
    assert true - 0.06 < gap.lower < true < gap.upper


def test_gains_in_net_benefit_are_paired_means():
    rng = np.random.default_rng(0)
    risk, event = calibrated(3000, rng)
    other = expit(logit(risk) + rng.normal(size=3000))
    baselines, flags = (BaselineValues("b", other, other),), {"t": Flags(risk >= 0.2, 0.2)}
    found = assess(predictions(risk, event, baselines=baselines, flags=flags)).thresholds["t"]
    worth = np.where(event, 1, -0.25)
    for name, treated in (("baseline", other >= 0.2), ("treat_all", True)):
        gain, metric = worth * (risk >= 0.2) - worth * treated, found[f"net_benefit_minus_{name}"]
        assert metric.estimate == pytest.approx(gain.mean())
        assert metric.error() == pytest.approx(gain.std() / np.sqrt(3000))
    needed = found["number_needed_to_evaluate"].estimate
    assert needed == pytest.approx(1 / event[risk >= 0.2].mean())
