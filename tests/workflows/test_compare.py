"""Is it better than what we have now?"""

import json
import stat

import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from support import patients, write_spec
from typer.testing import CliRunner

import riskops
from riskops.cli import app

WEAK = "features: [b]\n"


@pytest.fixture
def train(tmp_path):
    patients(2000).to_csv(tmp_path / "rows.csv", index=False)
    return lambda text="", rows=None: riskops.train(write_spec(tmp_path, text, rows))


def approve(version):
    reviewer = riskops.Settings(home=riskops.Settings.from_environment().home, user="reviewer")
    riskops.approve(f"test/{version}", settings=reviewer)


def held_out_auroc(version):
    held = riskops.held_out(f"test/{version}")
    return roc_auc_score(held.outcome, held.risk)


def test_a_version_worse_than_its_baseline_needs_a_reason(train):
    text = WEAK + "baseline: {name: score, points: a}\n"
    train(text)
    with pytest.raises(riskops.RefusedError, match="worse_than_baseline"):
        approve(1)
    train(text + "accept: {worse_than_baseline: It needs no blood test.}")
    approve(2)


def test_the_champion_at_approval_counts_whichever_was_trained_first(train):
    for text in (WEAK, "", WEAK + "description: later"):
        assert train(text).evidence.champion is None
    approve(2)
    for version in (1, 3):
        with pytest.raises(riskops.RefusedError, match="worse_than_champion"):
            approve(version)
    gate = "gates: {near: champion.difference.auroc.upper < 0}\n"
    accepted = train(WEAK + gate + "accept: {worse_than_champion: Fewer inputs.}")
    gap = accepted.evidence.champion.difference["auroc"].estimate
    assert gap == pytest.approx(held_out_auroc(4) - held_out_auroc(2))
    assert "Against the champion, version 2" in accepted.report.read_text()
    approve(4)
    approve(1)
    assert riskops.reproduce("test/4").evidence_matches


def test_compare_never_uses_a_versions_own_fit(train, tmp_path):
    train("algorithm: {name: lightgbm, params: {n_estimators: 150, min_child_samples: 2}}")
    train(WEAK)
    printed = CliRunner().invoke(app, ["compare", "test/1", "test/2", "--json"]).stdout
    evidence = json.loads(printed)["evidence"]
    assert evidence["model"]["auroc"]["estimate"] == pytest.approx(held_out_auroc(1))
    assert evidence["baseline"]["auroc"]["estimate"] == pytest.approx(held_out_auroc(2))

    new = patients(2000, seed=1)
    found = riskops.compare("test/1", "test/2", new).evidence
    for side, version in ((found.model, 1), (found.baseline, 2)):
        risk = riskops.load(f"test/{version}").predict(new).risk
        assert side["auroc"].estimate == pytest.approx(roc_auc_score(new.y, risk), abs=1e-3)

    with pytest.raises(riskops.DataError, match=r"cannot be compared.*under other ids"):
        riskops.compare("test/1", "test/2", patients(2000)[::-1])
    for file in (riskops.Settings.from_environment().home / "private/held-out").iterdir():
        file.unlink()
    with pytest.raises(riskops.DataError, match="cannot be compared"):
        riskops.compare("test/1", "test/2")


def test_other_outcomes_are_not_compared(train):
    train()
    approve(1)
    trained = train("outcome: {event: y = 1 AND noise > 0}\nfeatures: [a, b]")
    assert trained.evidence.champion is None
    assert (
        "cannot be compared with the champion, test/1: their outcomes differ" in trained.warnings[0]
    )


def test_a_version_whose_outcome_the_data_lacks_is_not_compared(train):
    train()
    train("outcome: {event: died = 1}", patients(2000).rename(columns={"y": "died"}))
    with pytest.raises(riskops.DataError, match=r"cannot be compared.*no column or variable `y`"):
        riskops.compare("test/2", "test/1")


@pytest.mark.parametrize("texts", [("data: {time: at}\n", ""), ("", "data: {time: at}\n")])
def test_the_champion_is_compared_if_only_one_spec_has_index_times(train, texts):
    rows = patients(2000).assign(at=pd.date_range("2018-01-01", periods=2000))
    train(texts[0] + "features: [a, b]", rows)
    approve(1)
    gap = train(texts[1] + WEAK).evidence.champion.difference["auroc"].estimate
    assert gap == pytest.approx(held_out_auroc(2) - held_out_auroc(1))
    with pytest.raises(riskops.RefusedError, match="worse_than_champion"):
        approve(2)


def test_a_refusal_says_when_the_folds_were_harder_than_the_champions(train):
    train()
    approve(1)
    assert "Its folds" not in " ".join(train(WEAK).objections)
    trained = train(WEAK + "validation: {folds_by: ward}")
    for messages in (trained.objections, trained.warnings):
        assert "Its folds are by `ward` and the champion's are not" in " ".join(messages)


def test_uses_of_a_holdout_are_counted(train):
    text = "validation: {holdout: 0.3}\n"
    assert train(text).evidence.holdout_uses == 1
    again = train(text + WEAK + "name: other")
    assert "has now been used 2 times" in again.warnings[0]
    assert train(text, patients(2000, seed=1)).evidence.holdout_uses == 1


def test_sites_and_periods_are_shown_and_can_be_checked(train, tmp_path):
    rows = patients(3000)
    rows["at"] = pd.date_range("2018-01-01", "2021-12-31", 3000).floor("D")
    trained = train("data: {time: at}\nfeatures: [a, b]\nvalidation: {folds_by: ward}", rows)
    CliRunner().invoke(app, ["held-out", "test/1", "--out", str(out := tmp_path / "held.csv")])
    assert stat.S_IMODE(out.stat().st_mode) == 0o600
    held, evidence = pd.read_csv(out), trained.evidence
    for strata, key in ((evidence.sites, held.site), (evidence.periods, held.index_time.str[:4])):
        expected = {name: roc_auc_score(g.outcome, g.risk) for name, g in held.groupby(key)}
        found = {name: level.model["auroc"].estimate for name, level in strata.levels.items()}
        assert found == pytest.approx(expected)
    pooled = evidence.sites.pooled["oe_ratio"]
    assert pooled.prediction_lower < pooled.lower < 1 < pooled.upper < pooled.prediction_upper
    page = trained.report.read_text()
    assert "but not in every site: O/E is 1." in page
    assert 'class="verdict good"' not in page
