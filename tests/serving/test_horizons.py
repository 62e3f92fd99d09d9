"""The risks by earlier horizons reach the reply and the log."""

import numpy as np
import pytest
from serving_support import sealed
from support import patients, settings, write_spec

from riskops.cohort import builder_for
from riskops.prediction_log import PredictionLog
from riskops.registry.client import Version
from riskops.serving.http.jobs import _predictions


def test_a_reply_and_the_log_hold_the_same_early_risk(tmp_path):
    rows = patients().assign(days=lambda r: np.where(r.y, r.index % 29 + 1, 30))
    text = "outcome: {horizons: [7d], follow_up: {time: days, unit: d}}\nfeatures: [a, ward]"
    bundle = sealed(write_spec(tmp_path, text, rows))
    sent = [{"a": a, "ward": "east"} for a in (-1, 2)]
    parsed = builder_for(bundle.model.plan, settings()).from_request(sent)
    scores, log = bundle.model.score(parsed.rows), PredictionLog()
    early = [prediction["risk_7d"] for prediction in _predictions(parsed, scores)]
    assert early == pytest.approx(scores.risk * 7 / 29, rel=0.3)
    log.append(Version("test", 1, "", "", "", ""), bundle, scores, ["ward"] * 2)
    logged = log.read("test", 1)
    assert logged["risk_7d"].to_pylist() == early
    assert logged["variables"].to_pylist() == sent
