"""The report, as a reviewer's browser shows it."""

import re

import numpy as np
import pytest
from support import patients, write_spec

import riskops
from riskops.evidence.curves import binned, merge_small_bins


@pytest.fixture(scope="module")
def opened(study, browser):
    context = browser.new_context(offline=True)
    page, faults = context.new_page(), []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on("request", lambda sent: sent.url.startswith("file:") or faults.append(sent.url))
    page.goto(study[0].report.as_uri())
    yield page, faults
    context.close()


def test_every_figure_is_drawn_offline(opened):
    page, faults = opened
    figures = page.eval_on_selector_all(
        "figure",
        """all => all.map(figure => [
            figure.querySelector("svg").ariaLabel,
            [...figure.querySelectorAll(".marks > :not(.guide, .none, .marker)")].filter(mark => {
                const box = mark.getBoundingClientRect(), style = getComputedStyle(mark);
                return box.width > 2 && box.height > 2 && style.fill + style.stroke != "nonenone";
            }).length])""",
    )
    assert all(marks for _, marks in figures), figures
    expected = {"ROC curve", "Precision-recall curve", "Calibration", "Decision curves", "Trials"}
    expected |= {"Incidence by risk group", "Learning curve", "age"}
    assert expected <= {title for title, _ in figures}
    assert not faults


def test_the_verdict_and_the_gates_come_first(opened):
    text = opened[0].inner_text("#verdict")
    assert "ranks patients better than the baseline" in text
    assert text.count("Passed") == 2
    assert "At north: The data has no kidney" in text


def test_it_says_why_the_score_does_not_apply(opened):
    assert "age_years is outside 40 to 79 years" in opened[0].inner_text("#performance")


def test_users_text_stays_text(opened):
    page = opened[0]
    assert "<img src=x onerror=alert(1)>" in page.inner_text("#groups")
    assert page.locator("img, script").count() == 0


def test_it_names_no_patient_and_no_rare_level(study):
    html = study[0].report.read_text()
    assert "Dr Rare" not in html + study[0].evidence.model_dump_json()
    assert not re.search(r"P[12]x\d", html)
    assert not re.search(r">([1-9]|10) \(\d[\d.]*%\)", html)


def test_no_bin_is_small():
    rng = np.random.default_rng(0)
    for size in (11, 25, 300, 5000):
        assert np.bincount(binned(rng.exponential(size=size).round(1), 200)).min() >= 11
    assert list(merge_small_bins(np.array([5, 7, 20, 3]), np.array([20, 0, 20, 20]))) == [
        0,
        0,
        1,
        1,
    ]


def test_without_a_holdout_importance_is_compared_in_a_fold(tmp_path):
    page = riskops.train(write_spec(tmp_path, "", patients())).report.read_text()
    found = re.search(r"first outer fold's model.* rank correlation of ([\d.]+)\.", page)
    assert float(found[1]) >= 0.8
