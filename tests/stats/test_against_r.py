"""`evaluate` against R, and against McLernon's published table."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from stats_support import write_seeded_predictions

import riskops
from riskops.stats.estimate import Z
from riskops.stats.sample_size import minimum_sample_size

COX = 1e-4


@pytest.fixture(scope="module", params=["seeded", "public"])
def r(request, tmp_path_factory):
    """R's results, and under `folder` the predictions that it read."""
    if request.param == "seeded":
        write_seeded_predictions(folder := tmp_path_factory.mktemp("seeded"))
        results = Path(__file__).with_name("reference")
    else:
        folder = results = request.getfixturevalue("shared") / "reference/statistics"
    return json.loads((results / "expected.json").read_text()) | {"folder": folder}


def evaluate(r, kind, side="model", **options):
    if kind == "binary":
        options |= {"outcome": "y", "group": "group"}
    else:
        options = {"outcome": "event", "follow_up": "time", "window": r[kind]["horizon"]} | options
    return riskops.evaluate(
        r["folder"] / f"{kind}.csv",
        risk=f"p_{side}",
        baseline="p_baseline",
        threshold=[point["threshold"] for point in r[kind][side]["thresholds"]],
        **options,
    ).evidence


def agree(metric, expected, tolerance=1e-6, scale=float):
    expected = expected if isinstance(expected, dict) else {"estimate": expected}
    assert scale(metric.estimate) == pytest.approx(expected["estimate"], abs=tolerance)
    if "se" in expected:
        error = (scale(metric.upper) - scale(metric.lower)) / (2 * Z)
        assert error == pytest.approx(expected["se"], rel=0.01)
    if "p" in expected:
        assert metric.p == pytest.approx(expected["p"], rel=0.05)


BINARY = [
    "auroc",
    "brier",
    "scaled_brier",
    "oe_ratio",
    "calibration_intercept",
    "calibration_slope",
]


@pytest.mark.parametrize("side", ["model", "baseline"])
def test_binary(r, side):
    evidence, expected = evaluate(r, "binary", side), r["binary"][side]
    for name in [*BINARY, "average_precision"]:
        agree(evidence.model[name], expected[name])
        agree(evidence.baseline[name], r["binary"]["baseline"][name])
    agree(evidence.model["ece"], expected["ece_quantile_edges"])
    for level, metrics in expected["by_group"].items():
        for name in BINARY:
            agree(evidence.subgroups["group"][level].model[name], metrics[name])
    for point in expected["thresholds"]:
        metrics = evidence.thresholds[f"{point['threshold']:g}"]
        for name in ("sensitivity", "specificity", "ppv", "net_benefit", "net_benefit_treat_all"):
            agree(metrics[name], point[name])
        agree(metrics["events_missed"], point["fn"] / r["binary"]["n"])
        agree(metrics["f1"], 2 * point["tp"] / (2 * point["tp"] + point["fp"] + point["fn"]))
        if point["tn"] + point["fn"] < 11:
            assert "npv" not in metrics
        else:
            agree(metrics["npv"], point["npv"])


def test_binary_differences(r):
    difference, expected = evaluate(r, "binary").difference, r["binary"]["model_vs_baseline"]
    agree(difference["auroc"], expected["auroc_difference"])
    agree(difference["nri"], expected["continuous_nri"])
    agree(difference["nri_events"], expected["nri_events"])
    agree(difference["nri_non_events"], expected["nri_nonevents"])
    agree(difference["idi"], expected["idi"])


@pytest.mark.parametrize("kind", ["survival", "competing"])
def test_censored(r, kind):
    evidence, expected = evaluate(r, kind), r[kind]
    for side in ("model", "baseline"):
        metrics = getattr(evidence, side)
        agree(metrics["auroc"], expected[side]["auc"])
        for name in ("brier", "scaled_brier", "oe_ratio"):
            agree(metrics[name], expected[side][name])
        if kind == "survival":
            agree(metrics["harrell_c"], expected[side]["harrell_c_to_horizon"])
            agree(metrics["uno_c"], expected[side]["uno_c_to_horizon"])
            agree(metrics["cox_slope"], expected[side]["calibration_slope"], COX)
    agree(evidence.difference["auroc"], expected["model_vs_baseline"]["auc_difference"])
    for point in expected["model"]["thresholds"]:
        for name in ("net_benefit", "net_benefit_treat_all"):
            agree(evidence.thresholds[f"{point['threshold']:g}"][name], point[name])
    if kind == "survival":
        agree(evidence.difference["uno_c"], expected["model_vs_baseline"]["uno_c_difference"])
        risk = {"estimate": expected["km_risk"], "se": expected["km_se"]}
        agree(evidence.model["observed_risk"], risk)
        fifths = evidence.risk_groups["outcome"].groups.values()
        for group, risk in zip(fifths, expected["quintiles"]["km_risk"], strict=True):
            agree(group.risk, risk)
    else:
        agree(evidence.model["observed_risk"], expected["incidence"]["cause_1"]["estimate"])


def test_hazard_ratios_over_all_follow_up(r):
    end = pd.read_csv(r["folder"] / "survival.csv").time.max()
    evidence, expected = evaluate(r, "survival", window=end), r["survival"]["quintiles"]
    agree(evidence.model["harrell_c"], r["survival"]["model"]["harrell_c"])
    found = evidence.risk_groups["outcome"]
    pairs = [(found.groups[q].hazard_ratio, expected["versus_lowest"][f"q{q}"]) for q in "2345"]
    for metric, fit in [*pairs, (found.hazard_ratio_per_group, expected["per_step"])]:
        agree(metric, {"estimate": fit["log_hr"], "se": fit["se"]}, COX, np.log)
    p = expected["versus_lowest"]["schoenfeld"]["km"]["p"]
    assert found.proportional_hazards_p == pytest.approx(p, rel=1e-3)


@pytest.mark.parametrize(
    ("parameters", "event_share", "timed", "r2", "needed", "for_optimism"),
    [
        (30, 0.05, False, 0.05, 5249, 1770),  # Riley et al., BMJ 2020;368:m441: pre-eclampsia.
        (24, 0.174, False, 0.288, 662, 662),  # The two examples in pmsampsize's manual.
        (30, 0.065 * 2.07, True, 0.051, 5143, 1039),
    ],
)
def test_published_sample_sizes(parameters, event_share, timed, r2, needed, for_optimism):
    size = minimum_sample_size(parameters, event_share, timed, r2)
    assert (size.needed, size.for_optimism) == (needed, for_optimism)


def test_sample_size(shared):
    expected = json.loads((shared / "reference/statistics/expected.json").read_text())
    for case in expected["sample_size"]:
        timed = case["outcome"] == "survival"
        share = case["rate"] * case["mean_follow_up"] if timed else case["prevalence"]
        size = minimum_sample_size(case["parameters"], share, timed, case["r2_cox_snell"])
        assert (size.needed, size.for_optimism) == (case["published_n"], case["n_optimism"])


@pytest.mark.parametrize("model", ["basic", "with_pgr"])
def test_mclernon(shared, model):
    folder = shared / "reference/rotterdam_gbsg"
    expected = json.loads((folder / "expected.json").read_text())["reproduced"][model]["external"]
    rows = pd.read_csv(folder / "validation.csv")
    rows = rows.merge(pd.read_csv(folder / "validation_predictions.csv"))
    common = {"outcome": "event", "follow_up": "time", "threshold": 0.23}
    at_5 = riskops.evaluate(rows, risk=f"risk_5y_{model}", window=5, **common).evidence
    for name in ("harrell_c", "uno_c", "oe_ratio", "ici", "e50", "e90"):
        agree(at_5.model[name], expected[name], COX)
    agree(at_5.model["cox_slope"], expected["calibration_slope"], COX)
    assert at_5.model["oe_ratio"].lower == pytest.approx(expected["oe_ratio"]["lower"], abs=1e-5)
    agree(at_5.thresholds["0.23"]["net_benefit"], expected["net_benefit_0_23"])
    before = riskops.evaluate(rows, risk=f"risk_4_99y_{model}", window=4.99, **common).evidence
    for name, key in {"auroc": "auc", "brier": "brier", "scaled_brier": "scaled_brier"}.items():
        agree(before.model[name], expected[f"{key}_4_99"])
    if model == "basic":
        agree(at_5.model["auroc"], 0.6807, 5e-5)
        agree(at_5.model["brier"], 0.2239, 5e-5)
