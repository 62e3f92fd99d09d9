import optuna
import pytest
from optuna.trial import TrialState
from support import patients, settings, write_spec

import riskops
from riskops.cohort import build_dataset
from riskops.model.learners.linear import Linear
from riskops.training import train_model
from riskops.training.folds import plan_splits
from riskops.training.pruning import PairedFoldPruner


def started(study, *losses):
    trial = study.ask()
    for fold, loss in enumerate(losses):
        trial.report(loss, fold)
    return trial


@pytest.mark.parametrize(
    ("events", "losses", "is_pruned"),
    [
        (50, [0.31], True),
        (50, [0.29], False),
        (49, [0.9], False),
        (25, [0.29, 0.52], True),
        (25, [0.28, 0.51], False),
        (50, [0.3, 0.5, 0.9], False),
    ],
)
def test_a_trial_is_pruned_once_it_trails_on_enough_events(events, losses, is_pruned):
    study = optuna.create_study(pruner=PairedFoldPruner([events] * 3, 20))
    first = started(study, 0.3, 0.5, 0.4)
    study.tell(first, 0.4)
    assert started(study, *losses).should_prune() == is_pruned


def test_telling_trials_as_pruned_does_not_change_the_search(tmp_path, monkeypatch):
    spec = riskops.check(write_spec(tmp_path, "validation: {trials: 35}", patients()))
    dataset = build_dataset(spec, settings())
    splits, states, tell = plan_splits(spec, dataset)[:2], [], optuna.Study.tell

    def recording(study, trial, values=None, state=None):
        states.append(state)
        return tell(study, trial, values, state)

    monkeypatch.setattr(optuna.Study, "tell", recording)
    ours = train_model(spec, dataset, splits=splits)
    assert states.count(TrialState.PRUNED) > 10
    states.clear()
    monkeypatch.setattr("riskops.training.pruning._TPE_GOOD_SHARE", 1)
    all_projected = train_model(spec, dataset, splits=splits)
    assert TrialState.PRUNED not in states
    assert (ours.final, ours.folds) == (all_projected.final, all_projected.folds)


def test_a_librarys_error_text_is_stored_nowhere(tmp_path, home, monkeypatch):
    fit, failing = Linear.fit, {0.5}

    def quoting_a_row(self, params, rounds=None):
        if params["l1_ratio"] in failing:
            raise ValueError("could not convert 'Jane Planted'")
        return fit(self, params, rounds)

    monkeypatch.setattr(Linear, "fit", quoting_a_row)
    text = "algorithm: {name: linear, search: {l1_ratio: [0.2, 0.5]}}\nvalidation: {trials: 6}"
    spec = write_spec(tmp_path, text, patients(400))
    assert "The first: ValueError" in riskops.train(spec).report.read_text()
    assert not [f for f in home.rglob("*") if f.is_file() and b"Planted" in f.read_bytes()]
    failing.add(0.2)
    with pytest.raises(riskops.RiskopsError, match=r"failed\. The last: ValueError$"):
        riskops.train(spec)
