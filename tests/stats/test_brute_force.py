"""What R gave no value for, against a slow and plain calculation."""

import numpy as np
import pytest

from riskops.stats.concordance import concordance
from riskops.stats.cox import CoxRegression
from riskops.stats.decisions import net_benefit_curve, threshold_metrics
from riskops.stats.discrimination import average_precision, ranks
from riskops.stats.estimate import ratio
from riskops.stats.outcomes import Outcomes
from riskops.stats.performance import Performance
from riskops.stats.sample import Sample
from riskops.stats.stays import stay_metrics


def tied(seed, rows=120):
    """Censoring and competing events, with many ties in time and in risk."""
    rng = np.random.default_rng(seed)
    status, time = rng.integers(0, 3, rows), rng.integers(1, 14, rows).astype(float)
    return Outcomes.within(status, time, 10, timed=True), rng.integers(1, 20, rows) / 21


@pytest.mark.parametrize("seed", range(5))
def test_concordance_is_the_share_of_pairs(seed):
    outcomes, risk = tied(seed)
    time, event, weight = outcomes.time, outcomes.event, outcomes.weights()
    outlasts = (time > time[:, None]) | ((time == time[:, None]) & ~event)
    competed = (outcomes.status == 2) & (time < time[:, None])
    score = (np.sign(risk[:, None] - risk) + 1) / 2
    uno = outlasts * weight[:, None] ** 2 + competed * weight * weight[:, None]
    found = concordance(outcomes, ranks(risk), weight)
    for metric, pairs in zip(found, (outlasts | competed, uno), strict=True):
        pairs = pairs * event[:, None]
        assert metric.value == pytest.approx((pairs * score).sum() / pairs.sum())
        excess = pairs * (score - metric.value) / pairs.sum()
        np.testing.assert_allclose(metric.influence, excess.sum(0) + excess.sum(1), atol=1e-12)


def test_average_precision_moves_with_each_weight_as_its_influence_says():
    outcomes, risk = tied(0)
    rows, ones = (outcomes.event, ranks(risk)), np.ones(len(risk))
    metric = average_precision(*rows, ones)
    moved = [average_precision(*rows, ones + 1e-6 * row).value for row in np.eye(len(risk))]
    np.testing.assert_allclose(metric.influence, (np.array(moved) - metric.value) / 1e-6, atol=1e-6)


def test_cox_influence_is_what_leaving_a_row_out_does():
    outcomes, risk = tied(1, 300)
    whole = CoxRegression(outcomes, risk[:, None]).coefficients()[0]
    others = (np.arange(300) != i for i in range(40))
    without = [
        CoxRegression(outcomes[rows], risk[rows, None]).coefficients()[0].value for rows in others
    ]
    np.testing.assert_allclose(whole.influence[:40], whole.value - np.array(without), atol=0.004)


def test_copies_of_a_patients_row_narrow_no_interval():
    outcomes, risk = tied(2, 600)
    once = Performance(Sample.of(outcomes), risk, risk).metrics
    rows = np.tile(np.arange(600), 4)
    copied = Performance(Sample.of(outcomes[rows], rows), risk[rows], risk[rows]).metrics
    for name in ("auroc", "average_precision", "harrell_c", "brier", "calibration_slope"):
        assert copied[name].estimate == pytest.approx(once[name].estimate)
        assert copied[name].upper == pytest.approx(once[name].upper, rel=0.002)


def test_the_decision_curve_passes_through_each_thresholds_figure():
    outcomes, risk = tied(3, 500)
    sample, cutoffs = Sample.of(outcomes), np.array([0.1, 0.3, 0.6])
    exact = [threshold_metrics(sample, risk >= c, c)["net_benefit"].estimate for c in cutoffs]
    np.testing.assert_allclose(net_benefit_curve(sample, risk, cutoffs), exact)


def test_a_rule_out_is_read_as_clinicians_read_it():
    event, low = np.arange(100) < 20, np.arange(100) >= 18
    metrics = threshold_metrics(Sample.of(Outcomes.binary(event)), low, 0.05, rules_out=True)
    expected = {"sensitivity": 0.9, "npv": 80 / 82, "share_flagged": 0.82, "events_missed": 0.02}
    assert {name: metrics[name].estimate for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize(
    ("hits", "rows", "limits"), [(81, 263, (0.2553, 0.3662)), (0, 20, (0, 0.1611))]
)
def test_shares_have_wilsons_interval(hits, rows, limits):
    """The examples are Newcombe's, Stat Med 1998;17:857."""
    metric = ratio((np.arange(rows) < hits) * 1.0, np.ones(rows)).proportion(None, rows)
    assert (metric.lower, metric.upper) == pytest.approx(limits, abs=1e-4)


def test_alerts_over_stays():
    """Sixty stays are scored twice a day for two days, and half end in an event on day 2."""
    stay, tie_rank = np.divmod(np.arange(240), 4)
    day = 100 + tie_rank / 2
    outcomes = Outcomes.within((stay < 30).astype(int), 102 - day, window=1.6)
    alert = (stay < 15) | ((stay < 20) & (tie_rank == 0))  # The first turn is too early to count.
    metrics = stay_metrics(Sample.of(outcomes, stay), alert, stay, day)
    expected = {"stays_caught": 0.5, "lead_time_days": 1.5, "alerts_per_patient_day": 65 / 120}
    assert {name: metric.estimate for name, metric in metrics.items()} == pytest.approx(expected)
