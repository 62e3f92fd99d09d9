"""Evidence from training, validation and recalibration."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score
from support import patients, settings, write_spec
from typer.testing import CliRunner

import riskops
from riskops.cli import app
from riskops.evidence.labels import LABELS
from riskops.registry.client import Registry
from riskops.spec.gates import ANY, AT_A_THRESHOLD, DIFFERENCES, STATISTICS, evidence_shape


def paths(tree, shape):
    """Walk the evidence beside the gates' vocabulary, which must have every figure."""
    for key, value in tree.items():
        if value not in (None, {}):
            assert key in shape or ANY in shape, key
            yield key
            if isinstance(value, dict):
                yield from paths(value, shape[key] if key in shape else shape[ANY])


def test_gates_can_read_every_figure_and_no_other(study):
    found = set(paths(study[0].evidence.model_dump(), evidence_shape()))
    vocabulary = {*STATISTICS, *DIFFERENCES, *AT_A_THRESHOLD}
    assert vocabulary - found == {"stays_caught", "lead_time_days", "alerts_per_patient_day"}
    assert set(evidence_shape()) - found == {"champion", "horizons", "sites", "periods"}
    assert vocabulary == set(LABELS)


def test_the_baseline_is_paired_where_it_applies(study):
    evidence = study[0].evidence
    (pair,) = evidence.baselines.values()
    assert pair.rows + pair.elsewhere.rows == evidence.rows
    gap = pair.model["auroc"].estimate - pair.baseline["auroc"].estimate
    assert evidence.difference["auroc"].estimate == pytest.approx(gap)


def test_parts_and_other_outcomes(study):
    evidence = study[0].evidence
    assert sum(part.events for part in evidence.parts.values()) == evidence.events
    deaths = [group.risk.estimate for group in evidence.risk_groups["death"].groups.values()]
    assert len(deaths) == 3
    assert deaths == sorted(deaths)
    assert evidence.risk_groups["death"].groups["3"].hazard_ratio.lower > 1


def test_validate_gives_what_train_gave_and_attaches_it(study, monkeypatch):
    trained, folder = study
    monkeypatch.setenv("RISKOPS_HOME", str(folder / "home"))
    (folder / "site.yaml").write_text("table: north.csv\n")
    for data in (folder / "north.csv", folder / "site.yaml", "north"):
        result = riskops.validate("heart-5y/1", data)
        assert result.evidence.model == trained.evidence.external["north"].model
    assert "`kidney`" in result.warnings[0]
    registry = Registry(settings())
    assert (
        result.report.read_bytes() in registry.attachments(registry.resolve("heart-5y/1")).values()
    )
    with pytest.raises(riskops.DataError, match="was fitted to these rows"):
        riskops.validate("heart-5y/1", folder / "rows.csv")


def test_a_site_that_cannot_be_read_fails_before_the_search(tmp_path):
    spec = write_spec(tmp_path, "validation: {external: {far: {table: none.csv}}}", patients())
    stages = []
    with pytest.raises(riskops.DataError, match="external site `far`"):
        riskops.train(spec, progress=lambda stage, *_: stages.append(stage))
    assert stages == ["Building the cohort"]


def balanced(rows):
    cases = rows[rows.y == 1]
    return pd.concat([cases, rows[rows.y == 0].head(len(cases))])


def test_correcting_balanced_data(tmp_path):
    population, fresh = patients(6000), patients(6000, seed=1)
    prevalence, text = float(population.y.mean()), "thresholds: {call: {top: 0.1}}\n"
    riskops.train(write_spec(tmp_path, text, balanced(population)))
    assert riskops.load("test/1").predict(fresh).risk.mean() > 1.5 * fresh.y.mean()

    later = riskops.recalibrate("test/1", prevalence=prevalence)
    at_once = riskops.train(write_spec(tmp_path, f"{text}prevalence: {prevalence}"))
    assert later.evidence == at_once.evidence
    scored = riskops.load("test/3").predict(fresh)
    assert scored.risk.mean() == pytest.approx(prevalence, abs=0.01)
    assert scored.flag_call.mean() == pytest.approx(0.1, abs=0.02)
    ppv = at_once.evidence.thresholds["call"]["ppv"]
    assert ppv.lower < fresh.y[scored.flag_call].mean() < ppv.upper

    site = riskops.recalibrate("test/1", fresh)
    assert site.version == 4
    assert site.evidence.model["oe_ratio"].estimate == pytest.approx(1, abs=0.01)
    risk = riskops.load("test/4").predict(fresh).risk
    assert risk.mean() == pytest.approx(fresh.y.mean(), abs=1e-6)
    assert site.evidence.model["brier"].estimate > ((risk - fresh.y) ** 2).mean()


def test_repeats_count_each_row_once(tmp_path):
    rows = patients(900)
    rows["patient"] = np.arange(900) // 3
    rows["at"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(900) % 3 * 8, "h")
    text = "data: {subject: patient, time: at}\nthresholds: {alert: 0.3}\nvalidation: {repeats: %d}"
    once, thrice = (riskops.train(write_spec(tmp_path, text % n, rows)).evidence for n in (1, 3))
    assert (thrice.rows, thrice.events) == (900, rows.y.sum())
    widths = [e.model["auroc"].upper - e.model["auroc"].lower for e in (once, thrice)]
    assert widths[1] == pytest.approx(widths[0], rel=0.05)
    alerts = thrice.thresholds["alert"]
    a_day = alerts["alerts_per_patient_day"].estimate
    assert a_day == pytest.approx(3 * alerts["share_flagged"].estimate)


def test_the_breast_model_holds_elsewhere_as_published(shared):
    result = riskops.train(shared / "specs/breast-recurrence-5y.yaml")
    external = result.evidence.external["gbsg"].model
    assert external["harrell_c"].estimate == pytest.approx(0.652, abs=5e-4)
    assert external["cox_slope"].estimate == pytest.approx(1.056, abs=5e-4)
    assert result.gates == {"holds elsewhere": True}


def test_an_unpenalised_model_gives_the_gusto_coefficients(shared, tmp_path):
    folder = shared / "reference/gusto"
    published = json.loads((folder / "expected.json").read_text())["published"]["coefficients"]
    intercept = published.pop("intercept")
    text = f"""
        data: {{table: {folder / "gusto_prepared.csv.gz"}}}
        outcome: {{event: day30 = 1}}
        features: {list(published)}
        algorithm: {{name: linear, params: {{penalty: 0}}}}
    """
    coefficients = riskops.train(write_spec(tmp_path, text)).coefficients
    assert coefficients == pytest.approx(published | {"(intercept)": intercept}, abs=1e-4)


@pytest.fixture
def predicted():
    rows = patients(600)
    return rows.assign(risk=expit(rows.a - 1.3), days=10.0)


def test_points_are_compared_on_discrimination_alone(predicted):
    result = riskops.evaluate(predicted, risk="risk", outcome="y", baseline="b")
    known = predicted.dropna()
    assert result.evidence.baseline["auroc"].estimate == pytest.approx(
        roc_auc_score(known.y, known.b)
    )
    assert "brier" not in result.evidence.baseline
    assert "`b` holds points" in result.warnings[0]


@pytest.mark.parametrize("risk", [0.3, 0.0, "y"])
def test_risks_that_are_constant_or_certain(predicted, risk):
    rows = predicted.assign(risk=predicted.y if risk == "y" else risk)
    for timing in ({}, {"follow_up": "days", "window": 10}):
        evidence = riskops.evaluate(
            rows, risk="risk", outcome="y", threshold=0.5, **timing
        ).evidence
        assert evidence.model["auroc"].estimate == (1 if risk == "y" else 0.5)
        assert "calibration_slope" not in evidence.model


def test_the_verdict_names_risks_that_run_too_high(predicted):
    rows = predicted.assign(risk=expit(logit(predicted.risk) + 1))
    assert (
        "Risk is overestimated"
        in riskops.evaluate(rows, risk="risk", outcome="y").report.read_text()
    )


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"risk": 35.0}, {}, "row 1, `risk` must be a risk from 0 to 1"),
        ({"y": np.nan}, {}, "row 1, `y` must be 0 or 1"),
        ({"y": 2}, {}, "needs a follow-up column"),
        ({"y": 0}, {}, "at least 11 rows with the outcome"),
        ({}, {"follow_up": "days"}, "together with a window"),
        ({}, {"follow_up": "days", "window": 365}, "nobody is followed to the end"),
        ({}, {"group": "wards"}, "Did you mean `ward`"),
    ],
)
def test_bad_predictions_are_refused(predicted, change, options, message):
    with pytest.raises(riskops.RiskopsError, match=message):
        riskops.evaluate(predicted.assign(**change), risk="risk", outcome="y", **options)


def test_the_command_line(predicted, tmp_path):
    predicted.to_csv(tmp_path / "p.csv", index=False)
    line = f"evaluate {tmp_path / 'p.csv'} --risk risk --outcome y --baseline b --group ward"
    printed = CliRunner().invoke(app, line.split()).stdout
    assert f"{roc_auc_score(predicted.y, predicted.risk):.3f}" in printed
    result = json.loads(CliRunner().invoke(app, [*line.split(), "--json"]).stdout)
    assert (result["rows"], result["events"]) == (600, predicted.y.sum())
    assert list(result["evidence"]["subgroups"]["ward"]) == ["No", "east", "west"]


@pytest.mark.parametrize(("rule", "bias"), [("negative", "too low"), ("exclude", "too high")])
def test_a_tables_rule_for_short_follow_up_states_its_bias(tmp_path, rule, bias):
    text = f"outcome: {{follow_up: {{time: days, unit: d}}, incomplete_follow_up: {rule}}}"
    rows = patients(400).assign(days=[10, 30] * 200)
    assert bias in riskops.plan(write_spec(tmp_path, text, rows)).warnings[0]
