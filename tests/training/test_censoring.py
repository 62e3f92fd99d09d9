"""A drug that came into use lately, so that its users are all censored early."""

import numpy as np
import pandas as pd
import pytest
from support import benchmark, write_spec

import riskops

simulation = benchmark("censoring")


@pytest.mark.parametrize(
    ("learner", "ratio"), [("linear", 1), ("linear", 3), ("lightgbm", 1 / 3), ("mlp", 1)]
)
def test_users_get_their_true_risk(learner, ratio, tmp_path):
    rows = simulation.cohort(12_000, ratio, np.random.default_rng(0))
    given, truth = simulation.users_risk(rows, learner, "binary", tmp_path)
    assert given == pytest.approx(truth, abs=0.04)


def test_evaluation_prefers_the_true_model_and_reports_follow_up():
    rows = simulation.cohort(12_000, 1, np.random.default_rng(0))
    rows["biased"] = np.where(rows.drug, 1 - (1 - rows.truth) ** 3, rows.truth)
    options = {"outcome": "status", "follow_up": "years", "window": 5, "group": "drug"}
    evidence = riskops.evaluate(rows, risk="biased", baseline="truth", **options).evidence
    right, biased = simulation.judged(rows)[1]
    assert evidence.difference["auroc"].upper < 0
    assert evidence.difference["auroc"].estimate == pytest.approx(biased - right, abs=0.015)
    assert evidence.subgroups["drug"]["1"].model["oe_ratio"].upper < 0.6
    follow_up = evidence.follow_up
    assert follow_up.depends_on_features
    assert follow_up.reached_end == (rows.years > 5).sum()
    assert follow_up.imputed_share == pytest.approx(
        1 - evidence.events / rows.truth.sum(), abs=0.04
    )


def test_a_baseline_that_reads_the_drug_is_not_preferred_nor_late_years_called_off(tmp_path):
    rows = simulation.cohort(8000, 1, np.random.default_rng(1))
    rows["old"] = np.where(rows.drug, 1 - (1 - rows.truth) ** 3, rows.truth)
    rows["at"] = pd.Timestamp("2025-01-01") - pd.to_timedelta((rows.observed * 365).round(), "D")
    text = """
        data: {time: at}
        outcome:
          event: status = 1
          window: 5y
          follow_up: {time: years, unit: y}
          competing: {event: status = 2, time: years}
        features: [a, b]
        baseline: {name: old, risk: old}
        """
    trained = riskops.train(write_spec(tmp_path, text, rows))
    assert trained.evidence.difference["auroc"].estimate > 0.01
    levels = trained.evidence.periods.levels
    assert [year for year, level in levels.items() if level.model][-1] == "2019"
    assert levels["2021"].events > 11
