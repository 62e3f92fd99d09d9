import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from support import patients, settings, write_spec

import riskops
from riskops.artifact.documents import model_files, read_model
from riskops.cohort import build_dataset, builder_for
from riskops.model.calibration import Calibrator
from riskops.model.cutoffs import Cutoff
from riskops.spec.thresholds import ThresholdRule
from riskops.training import train_model


def test_auto_recalibrates_only_risks_that_need_it():
    rng = np.random.default_rng(0)
    margin, ones = rng.normal(-2, 1, 20_000), np.ones(20_000)
    event = rng.random(20_000) < expit(margin)
    assert Calibrator.fit("auto", expit(margin), event, ones).method == "none"
    useless = Calibrator.fit("auto", expit(-margin), event, ones)(expit(-margin))
    assert np.abs(useless - event.mean()).max() < 0.01
    for method in ("auto", "isotonic"):
        mended = Calibrator.fit(method, expit(2 * margin), event, ones)(expit(2 * margin))
        assert np.abs(mended - expit(margin)).mean() < 0.012
        assert 0 < mended.min() < mended.max() < 1


@pytest.mark.parametrize(
    ("rule", "flagged"),
    [
        ({"risk": 0.4}, [4, 5, 6, 7, 8, 9]),
        ({"below": 0.2}, [0, 1]),
        ({"top": 0.2}, [8, 9]),
        ({"sensitivity": 0.6}, [5, 6, 7, 8, 9]),
        ({"specificity": 0.5}, [4, 5, 6, 7, 8, 9]),
    ],
)
def test_cutoffs(rule, flagged):
    risk, event = np.arange(10) / 10, np.isin(np.arange(10), [2, 5, 7, 9])
    cutoff = Cutoff.fit(ThresholdRule(**rule), risk, event, np.ones(10))
    assert np.flatnonzero(cutoff.flags(risk)).tolist() == flagged


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    rows = patients().assign(stays=np.arange(1500) % 4)
    rows.loc[:4, "ward"] = "a rare ward"
    spec = riskops.check(write_spec(tmp_path_factory.mktemp("model"), "", rows))
    return train_model(spec, build_dataset(spec, settings())).model


def test_strange_rows_are_scored_with_a_warning(model):
    frame = pd.DataFrame({"a": [0, 0, 99, 0], "b": None, "noise": 0, "ward": "No", "extra": 1})
    frame["stays"], frame.loc[1, "ward"] = pd.array([1, 1, 1, None]), "north"
    scored = model.score(next(builder_for(model.plan, settings()).read(frame))).table().to_pandas()
    assert scored.risk.between(0, 1).all()
    assert [text[:7] for text in scored.warnings] == ["", "`ward` ", "`a` is ", "`stays`"]


def test_a_stored_model_names_no_rare_level(model):
    assert not any(b"a rare ward" in content for content in model_files(model).values())


def test_changed_risks_and_newer_formats_are_refused(model):
    files = model_files(model)
    learner = json.loads(files["learner"])
    with pytest.raises(riskops.RiskopsError, match="no longer gives"):
        read_model(files | {"learner": json.dumps(learner | {"intercept": 0}).encode()})
