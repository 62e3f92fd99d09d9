import numpy as np
import pandas as pd
import pytest
from support import patients, settings, write_spec

import riskops
from riskops.artifact.documents import model_files
from riskops.cohort import build_dataset
from riskops.model.learners.linear import Linear
from riskops.training import model_selection, train_model
from riskops.training.folds import plan_splits


def stays(rows=1500):
    rng = np.random.default_rng(0)
    return patients(rows).assign(
        patient=rng.integers(rows, size=rows),
        day=pd.Timestamp("2015-01-01") + pd.to_timedelta(rng.integers(1500, size=rows), "D"),
        site=rng.choice(list("pqrs"), rows),
    )


def prepared(folder, text, rows=None):
    text += "\ndata: {subject: patient, time: day}"
    spec = riskops.check(write_spec(folder, text, stays() if rows is None else rows))
    return spec, build_dataset(spec, settings())


@pytest.mark.parametrize(
    "scheme",
    [
        "repeats: 2",
        "holdout: {share: 0.2}",
        "holdout: {after: 2018-01-01}",
        "folds_by: site",
        "folds_by: index_time",
    ],
)
def test_no_patient_is_on_both_sides_at_any_level(tmp_path, monkeypatch, scheme):
    spec, dataset = prepared(tmp_path, f"validation: {{{scheme}}}")
    patient, trainers, trainer = stays().patient, [], model_selection.FoldTrainer
    monkeypatch.setattr(
        model_selection, "FoldTrainer", lambda *a: trainers.append(a) or trainer(*a)
    )
    train_model(spec, dataset)
    final, *outer = plan_splits(spec, dataset)
    inner = [(train.rows, valid.rows) for _, train, valid, _ in trainers if valid]
    assert len(inner) == 2 * (1 + len(outer))
    for train, test in [*inner, *((split.train, split.test) for split in (final, *outer))]:
        assert not set(patient[train]) & set(patient[test])
        assert set(train) <= set(final.train)


def test_no_outcome_window_reaches_into_a_later_test_period(tmp_path):
    text = "validation: {folds_by: index_time, holdout: {after: 2018-06-01}}"
    day = stays().day
    for split in plan_splits(*prepared(tmp_path, text)):
        assert day[split.train].max() + pd.Timedelta(days=30) < day[split.test].min()


def test_a_site_is_never_on_both_sides(tmp_path):
    site = stays().site
    for split in plan_splits(*prepared(tmp_path, "validation: {folds_by: site}"))[1:]:
        assert not set(site[split.train]) & set(site[split.test])


def test_the_holdout_changes_nothing_in_the_model(tmp_path):
    text, rows = "validation: {holdout: 0.3}\nthresholds: {tenth: {top: 0.1}}", stays()
    first = train_model(*prepared(tmp_path, text, rows))
    assert len(first.holdout.rows) / len(rows) == pytest.approx(0.3, abs=0.03)
    rows.loc[first.holdout.rows, ["a", "ward"]] = 50, "new"
    rows.loc[first.holdout.rows, "y"] ^= 1
    assert model_files(train_model(*prepared(tmp_path, text, rows)).model) == model_files(
        first.model
    )


def test_repeats_redraw_the_folds(tmp_path):
    held = train_model(*prepared(tmp_path, "validation: {repeats: 2}")).outer
    table = pd.DataFrame({"row": held.rows, "repeat": held.repeat, "fold": held.fold})
    folds = table.pivot(index="row", columns="repeat", values="fold")
    assert folds.shape == (1500, 2)
    assert (folds[0] != folds[1]).mean() > 0.5


def test_the_inner_folds_choose_the_algorithm(tmp_path):
    rows = stays().assign(y=lambda rows: (rows.a.abs() > 1).astype(int))
    training = train_model(*prepared(tmp_path, "algorithm: [linear, lightgbm]", rows))
    assert {search.best.algorithm for search in (*training.folds, training.final)} == {"lightgbm"}
    np.testing.assert_array_equal(training.outer.algorithms["lightgbm"], training.outer.risk)
    assert training.outer.algorithms["linear"].std() < 0.1


def test_selection_and_learning_curves(tmp_path):
    text = """
preprocessing: {select: {from: [a, b, noise], top: 2}}
validation: {learning_curves: {patients: [0.05], variables: [1, 3]}}"""
    spec, dataset = prepared(tmp_path, text)
    training = train_model(spec, dataset)
    used = np.abs(training.model.explain(dataset.rows)).sum(axis=0) > 0
    assert {"a", "b", "ward"} <= set(np.array(training.model.encoding.names)[used])
    assert not used[training.model.encoding.names.index("noise")]
    few, every, one, three = training.curves
    assert (few.size, one.size) == (round(every.size / 20), 1)
    assert few.log_loss > every.log_loss
    assert one.auroc < three.auroc


def test_too_few_events_is_said_before_any_fitting(tmp_path, monkeypatch):
    monkeypatch.delattr(model_selection, "FoldTrainer")
    rows = stays().assign(y=lambda rows: (rows.index < 5).astype(int))
    with pytest.raises(riskops.DataError, match="must have at least 6 patients with the outcome"):
        riskops.plan(write_spec(tmp_path, "data: {subject: patient}", rows))


def test_a_failed_trial_is_logged_and_skipped(tmp_path, monkeypatch):
    fit = Linear.fit

    def fails_at_first(self, settings, rounds=None):
        return 1 / 0 if settings["l1_ratio"] == 0.2 else fit(self, settings, rounds)

    monkeypatch.setattr(Linear, "fit", fails_at_first)
    training = train_model(*prepared(tmp_path, ""))
    assert [trial.state for trial in training.final.trials] == ["failed", "complete"]
    assert "ZeroDivisionError" in training.findings[0].message
