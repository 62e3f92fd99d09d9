"""What training promises, checked on patients whom it never saw."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from support import benchmark, patients, settings, write_spec

import riskops
from riskops.cohort import build_dataset, builder_for
from riskops.model.cutoffs import Cutoff
from riskops.model.wild_values import Fences
from riskops.spec.thresholds import ThresholdRule
from riskops.training import train_model


def scorer(folder, text, rows):
    spec = riskops.check(write_spec(folder, text, rows))
    model = train_model(spec, build_dataset(spec, settings())).model
    return lambda new: model.score(next(builder_for(model.plan, settings()).read(new)))


@pytest.mark.parametrize(("rows", "aim"), [(400, 0.95), (100, 0.9), (150, 0.99)])
def test_a_sensitivity_holds_on_average(rows, aim):
    rng = np.random.default_rng(0)
    population, reached = expit(rng.normal(-1.3, 1, 20_000)), []
    for _ in range(600):
        risk = rng.choice(population, rows)
        event = rng.random(rows) < risk
        cutoff = Cutoff.fit(ThresholdRule(sensitivity=aim), risk, event, np.ones(rows))
        reached.append(population @ cutoff.flags(population) / population.sum())
    assert aim - 0.002 < np.mean(reached) < aim + 0.03


def test_a_share_holds_where_the_refit_is_more_extreme(tmp_path):
    """Half the rows fill too few leaves of this size, so the inner models' risks are timid."""
    text = """
        algorithm: {name: lightgbm, params: {min_child_samples: 350, n_estimators: 200}}
        calibration: none
        thresholds: {call: {top: 0.1}}
        """
    new = patients(5000, seed=99)
    shares = [scorer(tmp_path, text, patients(2000, s))(new).flags["call"].mean() for s in range(3)]
    assert np.mean(shares) == pytest.approx(0.1, abs=0.025)


@pytest.mark.parametrize("learner", ["linear", "mlp"])
def test_one_wild_value_bends_nothing(learner, tmp_path):
    rows, new = patients(), patients(500, seed=1)
    spoiled = rows.copy()
    spoiled.loc[rows.index[rows.y == 0][0], "a"] = 50_000
    clean, wild = (scorer(tmp_path, f"algorithm: {learner}", each) for each in (rows, spoiled))
    assert np.abs(clean(new).risk - wild(new).risk).mean() < 0.015
    at_the_edge = wild(new.assign(a=rows.a.max())).risk
    assert wild(new.assign(a=50_000)).risk == pytest.approx(at_the_edge, abs=0.03)


def test_skewed_and_rare_values_are_not_wild():
    rng = np.random.default_rng(0)
    rare = np.where(np.arange(5000) < 5, np.array([0.01, 5, 6, 9, 20] * 1000), 0)
    table = np.column_stack(
        [rng.lognormal(size=(5000, 20)), rng.poisson(0.02, 5000), rare, rare > 8]
    )
    assert (Fences.fit(list(table.T))(table) == table).all()


def test_intervals_on_pooled_folds_cover_with_no_signal():
    found = benchmark("pooled_folds").coverage("linear", 0, 200, np.random.default_rng(0))
    assert found[1] < 0.92 <= min(found[3:])


def test_horizons_from_one_model(tmp_path):
    def cohort(rows, seed):
        rng = np.random.default_rng(seed)
        frame = pd.DataFrame(rng.normal(size=(rows, 2)), columns=["a", "b"])
        hazard = 0.06 * np.exp(0.7 * frame.a + 0.4 * frame.b)
        ends = np.stack([rng.uniform(1, 12, rows), rng.exponential(1 / hazard)])
        return frame.assign(y=ends.argmin(0), years=ends.min(0)), hazard

    text = """
        outcome:
          type: time_to_event
          follow_up: {time: years, unit: y}
          window: 5y
          horizons: [3y, 1y]
        features: [a, b]
        gates: {early: 'horizons."1y".model.auroc.lower > 0.6'}
        """
    trained = riskops.train(write_spec(tmp_path, text, cohort(6000, 0)[0]))
    new, hazard = cohort(2000, 1)
    scored = riskops.load("test/1").predict(new)
    assert ((scored.risk_1y <= scored.risk_3y) & (scored.risk_3y <= scored.risk)).all()
    for years in (1, 3):
        assert np.abs(scored[f"risk_{years}y"] + np.expm1(-years * hazard)).mean() < 0.012
    assert trained.gates == {"early": True}
    held = riskops.held_out("test/1")
    again = riskops.evaluate(
        held, risk="risk_1y", outcome="outcome", follow_up="follow_up", window=365.25
    )
    brier = trained.evidence.horizons["1y"].model["brier"].estimate
    assert again.evidence.model["brier"].estimate == pytest.approx(brier)
    at_site = riskops.recalibrate("test/1", new).evidence.horizons["3y"]
    assert at_site.model["oe_ratio"].estimate == pytest.approx(1, abs=0.03)
