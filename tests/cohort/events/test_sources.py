"""The same records give the same rows, whatever their form and however they are scored."""

import csv
from datetime import timedelta

import duckdb
import numpy as np
import pandas as pd
import psycopg
import pyarrow.parquet
import pytest
from adbc_driver_postgresql import dbapi
from records_support import columns, from_files, from_request, records_spec
from support import settings

import riskops
from riskops.cohort import Rows, build_dataset, builder_for
from riskops.cohort.events.plan import EventsPlan
from riskops.spec.concepts import ConceptCatalogue
from riskops.synthetic.truth import true_risk

SPEC = """
concepts:
  visit_: [Visit/OP]
  bad: [Visit/IP]
  pressure_drug: {descendants_of: [ATC/C09]}
  creatinine: [LOINC/2160-0]
  odd: {domain: measurement, where: abnormal AND setting = 'inpatient'}
  smoking: [LOINC/72166-2]
cohort: {index: {pick: first_eligible}, observed_before: 2y, include: {seen: visits >= 2}}
outcome: {window: 2y, incomplete_follow_up: weight}
variables:
  visits: {count: visit_, within: 1y}
  bed_days: {days: bad}
  fate: {last: bad, field: text}
  treated: {active: pressure_drug}
  creatinine: {last: creatinine, within: [1y, 5y]}
  trend: {slope: creatinine}
  odd: {count: odd}
  smoking: {last: smoking, field: text}
  has: {recency: charlson, bands: [1y], from: first}
  dx: {any: condition, by_code: 20, prefix: 3}
"""


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("made")
    for form in ("omop", "meds"):
        riskops.synth(folder / form, 400, form=form)
    return folder


@pytest.fixture(scope="module")
def spec(made):
    return records_spec(made, SPEC, "{omop: omop}")


@pytest.fixture(scope="module")
def dataset(spec, made):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RISKOPS_HOME", str(made / "home"))
        return build_dataset(spec, settings())


def tables(made):
    skipped = ("metadata", "census")
    paths = [path for path in (made / "omop").iterdir() if path.stem not in skipped]
    return {path.stem: pyarrow.parquet.read_table(path) for path in paths}


def same(a, b):
    names = sorted(set(a.values.column_names) & set(b.values.column_names))
    pd.testing.assert_frame_equal(*(r.values.select(names).to_pandas() for r in (a, b)))
    assert np.array_equal(a.sparse.toarray(), b.sparse.toarray())


def test_omop_and_meds_agree(made, dataset, tmp_path):
    data = f"{{meds: {made}/meds, observed_until: last_event}}"
    other = build_dataset(records_spec(tmp_path, SPEC, data), settings())
    assert len(dataset) > 200 and dataset.events > 20
    pd.testing.assert_frame_equal(dataset.table().to_pandas(), other.table().to_pandas())
    assert dataset.marks == other.marks == ("synthetic_data",)


def test_a_duckdb_file_without_ancestry_gives_the_same_rows(made, spec, dataset, tmp_path):
    with duckdb.connect(tmp_path / "cdm.duckdb") as db:
        for name, table in tables(made).items():
            if name != "concept_ancestor":
                db.from_arrow(table).create(name.upper())
    frozen = EventsPlan.model_validate_json(dataset.plan.model_dump_json())
    stored = type(spec).model_validate_json(spec.model_dump_json())
    same(
        builder_for(frozen, settings()).dataset(stored, tmp_path / "cdm.duckdb").rows, dataset.rows
    )


def test_postgresql_gives_the_same_rows(made, dataset, postgres, tmp_path, monkeypatch):
    with psycopg.connect(postgres, autocommit=True) as server:
        server.execute("CREATE SCHEMA cdm")
    with dbapi.connect(postgres, autocommit=True) as server, server.cursor() as cursor:
        for name, table in tables(made).items():
            cursor.adbc_ingest(name, table, db_schema_name="cdm")
        cursor.execute("ALTER TABLE cdm.measurement ALTER value_as_number TYPE numeric")
        cursor.execute("ALTER TABLE cdm.person ALTER person_id TYPE integer")
    monkeypatch.setenv("CDM", postgres)
    other = build_dataset(records_spec(tmp_path, SPEC, "{omop: '${CDM}', schema: cdm}"), settings())
    pd.testing.assert_frame_equal(dataset.table().to_pandas(), other.table().to_pandas())


def test_every_way_of_scoring_gives_the_training_values(made, dataset):
    plan, rows = dataset.plan, dataset.rows
    builder = builder_for(plan, settings())
    read = Rows.joined(builder.read(made / "omop"))
    position = {id_: i for i, id_ in enumerate(read.id.to_pylist())}
    same(read.take([position[id_] for id_ in rows.id.to_pylist()]), rows)
    assert 0 < read.membership.in_cohort.false_count < len(read)
    some = rows.take(np.argsort(-rows.values["odd"].to_numpy())[:5])
    subjects, times = some.subject.to_pylist(), some.index_time.to_pylist()
    same(builder.rows_at(subjects, times), some)
    new = builder.rows_on(times[0].date(), times[0].date())
    assert some.id[0].as_py() in new.id.to_pylist()
    assert {time.date() for time in new.index_time.to_pylist()} == {times[0].date()}
    names = {"numeric_value": "value", "text_value": "text", "table": "domain", "event_id": "id"}
    frame = pd.read_parquet(made / "meds/data").rename(columns=names)
    frame["value"] = frame.value.astype(float).round(2)
    for i, subject in enumerate(subjects):
        own = frame[frame.subject_id == int(subject)].drop(columns="subject_id")
        events = [row.dropna().to_dict() for _, row in own[own.domain.notna()].iterrows()]
        patient = some.values.select(["sex", "race", "ethnicity"]).to_pylist()[i]
        patient["birth"] = own[own.code == "MEDS_BIRTH"].time.iloc[0].date()
        same(from_request(plan, events, times[i].isoformat(), **patient), some.take([i]))


def test_codes_group_by_ancestor_as_by_a_file(made, tmp_path):
    (tmp_path / "groups.csv").write_text("code,group\nRxNorm/29046,C09\nRxNorm/52175,C09\n")
    text = """
        cohort: {index: {event: visit, pick: last}}
        variables:
          by_class: {count: drug, by_code: 50, ancestor: ATC 2nd}
          by_file: {count: drug, by_code: 50, mapping: groups.csv}
          plain: {count: both}
        concepts: {both: [RxNorm/29046, RxNorm/52175]}
    """
    table = build_dataset(
        records_spec(tmp_path, text, f"{{omop: {made}/omop}}"), settings()
    ).table()
    assert table["by_class_ATC/C09"] == table["by_file_C09"] == table["plain"]
    assert table["plain"].to_numpy().sum() > 100


def test_omop_dates_and_stays(tmp_path):
    files = {
        "cdm/PERSON.csv": """
            PERSON_ID,year_of_birth,gender_concept_id
            -9066461348710750663,1950,8532
        """,
        "cdm/observation_period.csv": """
            person_id,observation_period_start_date,observation_period_end_date
            -9066461348710750663,2019-01-01,2020-01-10
            -9066461348710750663,2020-01-11,2020-12-31
        """,
        "cdm/visit_occurrence.csv": """
            person_id,visit_occurrence_id,visit_concept_id,visit_start_date,visit_start_datetime,visit_end_date
            -9066461348710750663,9,9201,2020-01-01,2020-01-01 10:00,2020-01-05
            -9066461348710750663,2,9202,2020-03-01,2020-03-01 10:00,2020-03-01
        """,
        "cdm/condition_occurrence.csv": """
            person_id,condition_concept_id,condition_start_date,condition_start_datetime,visit_occurrence_id
            -9066461348710750663,5,2020-01-01,2020-01-01 10:00,9
            -9066461348710750663,5,2020-03-01,2020-03-01 00:00,2
        """,
    }
    text = """
        concepts: {visit_: [Visit/*], early: {codes: [OMOP/5], known: exact}}
        cohort: {index: {offset: 1h}}
        variables: {usual: {count: condition}, early: {count: early}}
    """
    dataset = from_files(tmp_path, files, "{omop: cdm}", text)
    assert columns(dataset, "subject", "sex", "usual", "early", "follow_up") == [
        ("-9066461348710750663", "female", 0, 1, 30),
        ("-9066461348710750663", "female", 1, 1, 30),
    ]
    files["cdm/PERSON.csv"] = "person_id,year_of_birth\n1,19x7"
    with pytest.raises(
        riskops.DataError, match="`year_of_birth` in `person` is not a plain number"
    ):
        from_files(tmp_path, files, "{omop: cdm}", text)


def test_those_who_die_had_higher_true_risks(made, dataset):
    rows, ours = dataset.rows, ["death"]
    risk = true_risk(made / "omop", ours, rows.subject.to_pylist(), rows.index_time, timedelta(730))
    died = pyarrow.parquet.read_table(made / "omop/death")["person_id"].cast("string").to_pylist()
    dead = np.isin(rows.subject.to_pylist(), died)
    assert np.median(risk[dead]) > 2 * np.median(risk[~dead])


def test_the_book_of_ohdsi(shared):
    dataset = build_dataset(riskops.check(shared / "specs/gi-bleed-1y.yaml"), settings())
    assert (len(dataset), dataset.events) == (2578, 479)


def test_aces_labels(shared):
    ours = riskops.extract(shared / "specs/mimic-readmission-30d.yaml")
    theirs = pd.read_csv(shared / "reference/mimic/readmission_30d_labels.csv", parse_dates=[1])
    assert list(
        zip(ours.subject.map(int), ours.index_time, ours.outcome == 1, strict=True)
    ) == sorted(theirs.itertuples(index=False, name=None))


@pytest.mark.parametrize(
    ("name", "people"), [("mimic_iv_demo_omop", 100), ("synthea27nj_omop", 28)]
)
def test_other_omop_sets_load(shared, tmp_path, name, people):
    text = """
        cohort: {index: {event: visit, pick: first}}
        variables: {n: {count: [condition, drug, measurement]}}
    """
    dataset = build_dataset(
        records_spec(tmp_path, text, f"{{omop: {shared}/data/{name}}}"), settings()
    )
    assert dataset.attrition[0].remaining == people
    assert dataset.variables["age"].null_count == dataset.variables["sex"].null_count == 0


def test_the_tour_extracts(shared, made, monkeypatch):
    monkeypatch.setenv("SITE_A", str(made / "omop"))
    frame = riskops.extract(shared / "specs/tour.yaml")
    assert len(frame) > 200 and not frame.on_statin.any()
    assert frame.filter(like="elixhauser_").shape[1] == 31


@pytest.mark.parametrize("name", ["elixhauser", "charlson"])
def test_comorbidities_are_quan_s(shared, name):
    catalogue = ConceptCatalogue({})
    with (shared / f"reference/scores/{name}_quan.csv").open() as file:
        theirs = {(r["comorbidity"], f"{r['system']}/{r['prefix']}*") for r in csv.DictReader(file)}
    ours = {(m, code) for m in catalogue.sets[name] for code in catalogue[f"{name}.{m}"].codes}
    assert {pair for pair in ours if not pair[1].startswith("ICD10CM")} == theirs
