"""One contract, held by every learner."""

from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.special import expit, logit
from sklearn.ensemble import (
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.metrics import roc_auc_score
from support import patients, settings, write_spec

import riskops
from riskops.artifact.documents import model_files, read_model
from riskops.cohort import build_dataset
from riskops.model import matrix
from riskops.model.learners.tree_text import float64_thresholds
from riskops.model.matrix import Matrix
from riskops.model.predictor import Predictor
from riskops.spec.algorithm import Algorithm, LearnerName
from riskops.spec.preprocessing import Preprocessing
from riskops.stats.outcomes import Outcomes
from riskops.training import train_model
from riskops.training.fold_trainer import FoldTrainer, Subset, TrainingData
from riskops.training.folds import plan_splits

every_learner = pytest.mark.parametrize("name", get_args(LearnerName))


def data_with_known_risk(kind, rows=8000):
    """The hazard rests on a number, a category and a sparse count. The window is 1."""
    rng = np.random.default_rng(1)
    number, level = rng.normal(size=rows), rng.integers(1, 4, rows)
    counts = rng.poisson(0.2, (rows, 3)).astype(float)
    hazard = 0.2 * np.exp(0.8 * number + 0.7 * (level == 2) + 0.8 * counts[:, 0])
    competing_rate = 0.7 if kind == "competing" else 1e-9
    times = rng.exponential(
        1 / np.array([np.full(rows, 0.8), hazard, np.full(rows, competing_rate)])
    )
    if kind == "binary":
        times[0] = 2
    outcomes = Outcomes.within(times.argmin(axis=0), times.min(axis=0), 1.0, kind == "competing")
    gappy = np.where(rng.random(rows) < 0.2, np.nan, rng.normal(size=rows))
    dense = np.column_stack([number, level, gappy, np.ones(rows), np.full(rows, np.nan), number])
    features = Matrix(dense, np.arange(6) == 1, csr_array(counts))
    true_risk = hazard / (hazard + competing_rate) * -np.expm1(-hazard - competing_rate)
    names = [f"x{i}" for i in range(9)]
    return TrainingData(features, outcomes, np.arange(rows), names, Preprocessing(), 0), true_risk


def fit(name, data, **settings):
    algorithm = Algorithm(name=name)
    train, valid = Subset.of(data, np.arange(6000)), Subset.of(data, np.arange(6000, 8000))
    return FoldTrainer(algorithm, train, valid).fit(algorithm.settings(settings))


@every_learner
@pytest.mark.parametrize("kind", ["binary", "censored", "competing"])
def test_gives_absolute_risks_saves_as_data_and_explains(name, kind):
    data, true_risk = data_with_known_risk(kind)
    predictor, rows = fit(name, data), data.matrix
    risk = predictor.risk(rows)
    assert risk.mean() == pytest.approx(true_risk.mean(), rel=0.08)
    assert np.corrcoef(risk, true_risk)[0, 1] > 0.85

    files = predictor.files()
    assert all(content.decode() for content in files.values())  # Text, so no pickle.
    loaded = Predictor.from_files(files)
    np.testing.assert_array_equal(loaded.risk(rows), risk)
    np.testing.assert_allclose(loaded.risk(rows[np.array([7])]), risk[7], rtol=0, atol=1e-12)

    none = rows[np.arange(0)]
    assert (loaded.risk(none).shape, loaded.contributions(none).shape) == ((0,), (0, 9))

    some = rows[np.arange(50)]
    shap_values = loaded.contributions(some)
    margin = loaded.fitted.margin(loaded.preprocessor.transform(some))
    assert np.ptp(margin - shap_values.sum(axis=1)) < 1e-4
    assert np.abs(shap_values).mean(axis=0).argmax() == 0
    assert not shap_values[:, 3:6].any()  # Constant, empty and duplicate.


@every_learner
def test_held_out_outcomes_change_no_prediction_of_their_fold(name, tmp_path):
    rows = patients(500).assign(days=np.random.default_rng(0).uniform(5, 90, 500).round())
    text = f"""
        algorithm: {{name: {name}}}
        outcome: {{follow_up: {{time: days, unit: d}}, window: 50d}}
        preprocessing: {{impute: iterative, select: {{from: [a, b, noise], top: 2}}}}
        calibration: logistic
        thresholds: {{most: {{sensitivity: 0.8}}}}
        baseline: {{name: one variable, points: a}}
        """
    spec = riskops.check(write_spec(tmp_path, text, rows))
    dataset = build_dataset(spec, settings())
    splits = plan_splits(spec, dataset)[:2]
    test, outcomes = splits[1].test, dataset.outcomes
    status, time = outcomes.status.copy(), outcomes.time.copy()
    status[test], time[test] = 1 - status[test], time[test] / 2
    flipped = replace(dataset, outcomes=replace(outcomes, status=status, time=time))
    before, after = (train_model(spec, each, splits=splits) for each in (dataset, flipped))
    np.testing.assert_array_equal(before.outer.risk, after.outer.risk)
    np.testing.assert_equal(before.outer.flags, after.outer.flags)
    np.testing.assert_equal(before.outer.baseline_risks, after.outer.baseline_risks)
    final = read_model(model_files(before.model)).risk(dataset.rows)
    assert not np.allclose(final, after.model.risk(dataset.rows))


@pytest.mark.parametrize("library", ["forest", "histograms", "exact"])
def test_converted_trees_predict_as_scikit_learn_does(library, monkeypatch):
    data, _ = data_with_known_risk("binary")
    # Rounded like lab results, and unseen rows fall midway between the training rows' values.
    dense = data.matrix.dense
    dense[:4000, [0, 2, 5]] = (dense[:4000, [0, 2, 5]] * 5).round() / 5
    dense[:] = dense.round(1)
    name = "random_forest" if library == "forest" else "gradient_boosting"
    algorithm = Algorithm(name=name, params={"n_estimators": 20})
    if library == "exact":
        monkeypatch.setattr(matrix, "_MAX_DENSE_CELLS", 0)
    trainer = FoldTrainer(algorithm, Subset.of(data, np.arange(4000)))
    settings = algorithm.settings({})
    predictor = Predictor.from_files(trainer.fit(settings).files())
    ours, design = predictor.risk(data.matrix), predictor.preprocessor.transform(data.matrix)
    if library == "forest":
        theirs = RandomForestClassifier(**settings, max_samples=4000, random_state=0)
    elif library == "histograms":
        settings["max_iter"] = settings.pop("n_estimators")
        theirs = HistGradientBoostingClassifier(**settings, max_bins=63, random_state=0)
    else:
        del settings["l2_regularization"]
        theirs = GradientBoostingClassifier(**settings, random_state=0)
    design = design if library == "exact" else design.toarray()
    theirs.fit(design[:4000], trainer.train.outcomes.event, np.ones(4000))
    np.testing.assert_allclose(ours, theirs.predict_proba(design)[:, 1], rtol=0, atol=1e-9)


def test_a_converted_threshold_is_the_last_double_that_goes_left():
    thresholds = np.append(np.random.default_rng(0).normal(0, 50, 1000), [0, 0.5, -2, 0.1])
    thresholds = np.append(thresholds, thresholds.astype(np.float32))
    converted = float64_thresholds(thresholds)
    assert (converted.astype(np.float32) <= thresholds).all()
    assert (np.nextafter(converted, np.inf).astype(np.float32) > thresholds).all()


@every_learner
def test_an_empty_batch_is_scored_and_explained(name, tmp_path):
    rows = patients(300)
    text = f"algorithm: {name}\nvalidation: {{outer: 2, trials: 1}}"
    spec = riskops.check(write_spec(tmp_path, text, rows))
    dataset = build_dataset(spec, settings())
    model = train_model(spec, dataset).model
    none = dataset.rows.take(np.arange(0))
    assert model.score(none).table().schema == model.score(dataset.rows).table().schema
    assert model.explain(none).shape == (0, len(model.encoding.names))


@pytest.mark.parametrize("name", ["lightgbm", "linear", "random_forest"])
def test_class_weights_leave_risks_calibrated(name, tmp_path):
    text = f"algorithm: {name}\npreprocessing: {{class_weight: balanced}}"
    spec = riskops.check(write_spec(tmp_path, text, patients(2000)))
    dataset = build_dataset(spec, settings())
    risk = train_model(spec, dataset).outer.risk
    assert risk.mean() == pytest.approx(dataset.outcomes.event.mean(), rel=0.06)


def test_a_downsampled_search_loses_nothing_and_stays_calibrated(tmp_path):
    rng = np.random.default_rng(0)
    rows = patients(60_000)
    true_risk = expit(logit(0.02) + rows.a)
    rows["y"] = (rng.random(len(rows)) < true_risk).astype(int)
    text = "algorithm: lightgbm\nthresholds: {tenth: {top: 0.1}}"
    spec = riskops.check(write_spec(tmp_path, text, rows))
    held = train_model(spec, build_dataset(spec, settings())).outer
    y = rows.y[held.rows]
    assert roc_auc_score(y, held.risk) > roc_auc_score(rows.y, true_risk) - 0.01
    assert held.risk.mean() == pytest.approx(y.mean(), rel=0.03)
    assert held.flags["tenth"].mean() == pytest.approx(0.1, abs=0.015)
