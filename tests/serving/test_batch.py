import shutil

import pandas as pd
import psycopg
import pytest
from registry_support import variant
from serving_support import approved, challenging, stays
from support import settings

import riskops
from riskops import DataError, RefusedError, RiskopsError
from riskops.cohort import build_dataset
from riskops.prediction_log import PredictionLog
from riskops.registry.client import Registry
from riskops.sources.tables import delimited


def test_the_daily_batch_scores_the_newly_eligible_once(bundle, tmp_path):
    approved(bundle)
    challenging(bundle)
    due = stays().query("left.str.startswith('2024-01-05') and age >= 18")
    runs = []
    for _ in range(2):
        assert riskops.predict("test", as_of="2024-01-05", out=tmp_path / "day.csv").logged
        runs.append(pd.read_csv(tmp_path / "day.csv"))
    assert runs[0].equals(runs[1])
    assert runs[0].id.tolist() == due.stay.tolist()
    champion, challenger = (PredictionLog().read("test", n).to_pydict() for n in (1, 2))
    assert champion["prediction_id"] == runs[0].prediction_id.tolist()
    assert challenger["champion_prediction_id"] == champion["prediction_id"]
    assert riskops.predict("test", as_of="2030-01-01", out=tmp_path / "day.csv").rows == 0


def test_the_daily_batch_reads_records(records, tmp_path):
    approved(records)
    rows = build_dataset(records.spec, settings()).rows
    trained = pd.DataFrame({"id": rows.id, "risk": records.model.risk(rows), "t": rows.index_time})
    due = trained[trained.t.between("2020-01-01", "2020-03-01", "left")]
    page, out = tmp_path / "list.html", tmp_path / "day.parquet"
    riskops.predict("records", None, out, as_of="2020-02-29", since="2020-01-01", worklist=page)
    scored = pd.read_parquet(out).set_index("id")
    assert len(due) > 3
    assert scored.risk[due.id].tolist() == pytest.approx(due.risk.tolist())
    assert len(PredictionLog().read("records", 1)) == len(scored)
    assert riskops.predict("records", None, out, as_of="1900-01-01", worklist=page).rows == 0


def test_an_unapproved_version_is_marked_and_feeds_nothing(bundle, tmp_path):
    Registry(settings()).register(variant(bundle))
    riskops.predict("test/1", as_of="2024-01-05", out=tmp_path / "day.csv")
    assert not pd.read_csv(tmp_path / "day.csv").approved.any()
    assert len(PredictionLog().read("test", 1)) == 0
    with pytest.raises(RefusedError, match="not approved"):
        riskops.predict("test/1", as_of="2024-01-05", worklist=tmp_path / "list.html")


@pytest.fixture
def spoilt(tmp_path, monkeypatch):
    """A file that goes wrong after several pieces."""
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 20_000)
    frame = stays().astype({"a": object})
    frame.loc[1400, "a"] = "high"
    frame.to_csv(tmp_path / "spoilt.csv", index=False)
    return tmp_path / "spoilt.csv"


def test_a_late_fault_leaves_the_old_output(bundle, spoilt, tmp_path):
    approved(bundle)
    (out := tmp_path / "risks.csv").write_text("old")
    with pytest.raises(DataError, match="row 1401"):
        riskops.predict("test", spoilt, out, worklist=tmp_path / "list.html")
    assert out.read_text() == "old"
    assert sorted(file.name for file in tmp_path.iterdir()) == ["home", "risks.csv", "spoilt.csv"]


def test_a_table_gets_all_or_nothing_and_no_duplicates(bundle, records, spoilt, postgres):
    approved(bundle)
    with psycopg.connect(postgres, autocommit=True) as server:
        server.execute("CREATE DATABASE batch")
    url = f"{postgres.rpartition('/')[0]}/batch"
    for day in ("2024-01-05", "2024-01-06", "2024-01-05"):
        riskops.predict("test", out=url, table="Risks; --", as_of=day)
    riskops.predict("test", out=url, table="Risks; --", as_of="2024-01-07", since="2024-01-04")
    riskops.predict("test", out=url, table="Risks; --", as_of="2024-01-04")
    approved(records)
    written = 0
    for seed in (1, 2):
        shutil.rmtree(inbox := spoilt.parent / "inbox", ignore_errors=True)
        riskops.synth(inbox, 60, form="meds", seed=seed)
        riskops.predict("records", inbox, url, table="inbox")
        written += riskops.predict("records", inbox, url, table="inbox").rows
    with pytest.raises(DataError, match="row 1401"):
        riskops.predict("test", spoilt, url, table="Risks; --")
    with psycopg.connect(url, autocommit=True) as database:
        held = database.execute('SELECT prediction_id, risk FROM "Risks; --"').fetchall()
        assert database.execute("SELECT count(*) FROM inbox").fetchone() == (written,)
        database.execute("CREATE TABLE patients (id text)")
    log = PredictionLog().read("test", 1).to_pydict()
    assert len(held) == len(log["risk"])
    assert dict(held) == pytest.approx(dict(zip(log["prediction_id"], log["risk"], strict=True)))
    with pytest.raises(RiskopsError, match="holds something else"):
        riskops.predict("test", stays(5), url, table="patients")


def test_the_worklist_is_sorted_and_text_stays_text(bundle, browser, tmp_path):
    approved(bundle)
    frame, markup = stays(60).astype({"stay": str}), "<img src=x onerror=alert(1)>"
    frame.loc[20, ["stay", "patient", "a"]] = "=1+1", markup, 9
    riskops.predict("test", frame, tmp_path / "risks.csv", worklist=tmp_path / "list.html")
    scored = pd.read_csv(tmp_path / "risks.csv")
    assert scored.id[20] == "'=1+1"
    page = browser.new_page()
    page.goto((tmp_path / "list.html").as_uri())
    first, shown = page.inner_text("tbody tr"), page.locator("td.risk").all_inner_texts()
    page.close()
    assert all(text in first for text in (markup, "call", "▲ a: 9", "outside the training range"))
    expected = scored.risk[scored.in_cohort].sort_values(ascending=False)
    assert shown[1:] == [f"{risk:.1%}" for risk in expected[1:]]
