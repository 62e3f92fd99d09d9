"""A source that has lost a table or gone stale is refused, and messy records give tidy rows."""

import shutil
from datetime import date

import duckdb
import numpy as np
import psycopg
import pyarrow.parquet
import pytest
from adbc_driver_postgresql import dbapi
from records_support import records_spec
from support import settings

import riskops
from riskops.cohort import build_dataset, builder_for
from riskops.core.errors import SourceError
from riskops.core.findings import BlockedError
from riskops.synthetic import messy
from riskops.workflows import synth

SPEC = """
concepts:
  visit_: [Visit/IP]
  bad: [Visit/IP]
  creatinine: [LOINC/2160-0]
  diabetes: [ICD10CM/E11*]
cohort: {index: {at: end}}
outcome: {window: 1y, incomplete_follow_up: weight}
variables:
  stays: {count: visit_, within: 2y}
  bed_days: {days: visit_, within: 1y}
  diabetes: {count: diabetes}
  creatinine: {mean: creatinine, within: 1y}
  highest: {max: creatinine}
  drugs: {count: drug, within: 1y}
"""
LAST_DAY = date(2025, 12, 30)


@pytest.fixture(scope="module")
def tidy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tidy")
    riskops.synth(folder / "cdm", 2500)
    return folder


@pytest.fixture
def source(tidy, tmp_path):
    return shutil.copytree(tidy / "cdm", tmp_path / "cdm")


def cohort(folder, data="{omop: cdm}"):
    return build_dataset(records_spec(folder, SPEC, data), settings())


def keep(source, table, test):
    file = source / table / "0000.parquet"
    pyarrow.parquet.write_table(duckdb.sql(f"FROM '{file}' WHERE {test}").to_arrow_table(), file)


def ways_of_scoring(dataset):
    builder, patient = builder_for(dataset.plan, settings()), dataset.rows.subject[0].as_py()
    return [
        lambda: list(builder.read()),
        lambda: builder.rows_on(LAST_DAY, LAST_DAY),
        lambda: builder.rows_at([patient], [str(LAST_DAY)]),
    ]


@pytest.mark.parametrize(
    ("test", "fault"),
    [(None, "is absent"), ("false", "is empty"), ("measurement_date < '2025-10-01'", "stop on")],
)
def test_a_table_that_is_absent_empty_or_stale_refuses_every_way_of_scoring(source, test, fault):
    ways = ways_of_scoring(cohort(source.parent))
    for score in ways:
        score()
    keep(source, "measurement", test) if test else shutil.rmtree(source / "measurement")
    for score in ways:
        with pytest.raises(SourceError, match=f"`measurement` table {fault}"):
            score()


@pytest.mark.parametrize(("since", "fault"), [("1900", "no code of"), ("2024", "stop on 2023-12")])
def test_a_lab_that_changed_its_code_refuses_a_batch(source, since, fault):
    ways = ways_of_scoring(cohort(source.parent))
    code = f"SELECT concept_id FROM '{source}/concept.parquet' WHERE concept_code = '2160-0'"
    keep(
        source,
        "measurement",
        f"measurement_concept_id <> ({code}) OR year(measurement_date) < {since}",
    )
    for score in ways[:2]:
        with pytest.raises(SourceError, match=fault):
            score()


def test_a_table_that_feeds_no_variable_may_go_and_an_earlier_day_needs_no_later_records(source):
    builder = builder_for(cohort(source.parent).plan, settings())
    shutil.rmtree(source / "procedure_occurrence")
    keep(source, "measurement", "measurement_date < '2025-10-01'")
    assert len(builder.rows_on(date(2025, 1, 1), date(2025, 9, 1))) > 20


def test_a_table_that_stops_early_blocks_training_too(source):
    keep(source, "drug_exposure", "drug_exposure_start_date < '2020-01-01'")
    with pytest.raises(BlockedError, match="source_stale"):
        cohort(source.parent)
    assert len(cohort(source.parent, "{omop: cdm, as_of: 2019-12-31}")) > 100


def test_postgresql_views_privileges_and_a_vocabulary_of_its_own(tidy, postgres, monkeypatch):
    with psycopg.connect(postgres, autocommit=True) as server:
        server.execute("CREATE SCHEMA site; CREATE SCHEMA words; CREATE SCHEMA old_words")
    tables = ["person", "observation_period", "visit_occurrence", "condition_occurrence", "death"]
    with dbapi.connect(postgres, autocommit=True) as server, server.cursor() as cursor:
        for name in [*tables, "drug_exposure", "measurement"]:
            rows = pyarrow.parquet.read_table(tidy / "cdm" / name)
            cursor.adbc_ingest(name, rows, db_schema_name="site")
        for schema in ("words", "old_words"):
            rows = pyarrow.parquet.read_table(tidy / "cdm/concept.parquet")
            cursor.adbc_ingest("concept", rows, db_schema_name=schema)
        for statement in (
            "ALTER TABLE site.death RENAME TO registry",
            "CREATE MATERIALIZED VIEW site.death AS SELECT * FROM site.registry",
            "CREATE ROLE reader",
            "GRANT USAGE ON SCHEMA site, words, old_words TO reader",
            "GRANT SELECT ON ALL TABLES IN SCHEMA site, words TO reader",
        ):
            cursor.execute(statement)
        joiner = "&" if "?" in postgres else "?"
        monkeypatch.setenv("CDM", f"{postgres}{joiner}options=-crole%3Dreader")
        with pytest.raises(riskops.DataError, match="vocabulary_schema"):
            cohort(tidy, "{omop: '${CDM}', schema: site}")
        data = "{omop: '${CDM}', schema: site, vocabulary_schema: words}"
        served = cohort(tidy, data)
        assert served.table() == cohort(tidy).table()
        for score in ways_of_scoring(served):
            score()
        cursor.execute("REVOKE SELECT ON site.measurement FROM reader")
        for score in ways_of_scoring(served):
            with pytest.raises(SourceError, match="permission denied"):
                score()


@pytest.mark.parametrize("form", ["omop", "meds"])
@pytest.mark.parametrize("seed", range(2))
def test_each_fault_gives_the_tidy_cohort_or_blocks(tmp_path, monkeypatch, form, seed):
    def table(name, zone=""):
        until = "observed_until: last_event, " * (form == "meds")
        return cohort(tmp_path, f"{{{form}: {name}, {until}{zone}}}").table()

    riskops.synth(tmp_path / "tidy", 500, form=form, seed=seed)
    expected, rng = table("tidy"), np.random.default_rng(seed)
    some = tuple(fault for fault in messy.FAULTS if rng.random() < 0.6)
    for number, faults in enumerate([*zip(messy.FAULTS), some, messy.FAULTS]):
        monkeypatch.setattr(synth, "FAULTS", faults)
        made = riskops.synth(tmp_path / f"m{number}", 500, form=form, seed=seed, messy=True)
        if messy.zones in faults and form == "omop":
            with pytest.raises(BlockedError, match="mixed_time_zones"):
                table(f"m{number}")
        assert table(f"m{number}", f"time_zone: {made.time_zone}") == expected, faults


def test_a_thinned_or_unlinked_table_refuses_a_batch(source):
    ways = ways_of_scoring(cohort(source.parent))
    keep(source, "drug_exposure", "person_id % 10 = 0")
    with pytest.raises(SourceError, match="under a fifth"):
        ways[1]()
    shutil.rmtree(source / "drug_exposure")
    (source / "drug_exposure.csv").write_text(
        "person_id,drug_concept_id,drug_exposure_start_date\n1,1,2020-01-01\n2,1,2020-01-01\n"
        "3,1,2020-01-01\n"
    )
    with pytest.raises(BlockedError, match="table_unlinked"):
        cohort(source.parent)


@pytest.mark.parametrize(
    ("table", "test", "code"),
    [
        ("drug_exposure", "person_id % 10000 < 1500", "patients_missing"),
        (
            "measurement",
            "true UNION ALL SELECT * REPLACE (-measurement_id AS measurement_id) FROM '{}'",
            "copied_rows",
        ),
    ],
)
def test_a_load_that_broke_off_or_ran_twice_blocks(source, table, test, code):
    keep(source, table, test.format(source / table / "0000.parquet"))
    with pytest.raises(BlockedError, match=code):
        cohort(source.parent)


def test_a_lost_file_or_one_with_a_renamed_column_is_refused(source):
    rows = pyarrow.parquet.read_table(source / "measurement/0000.parquet").slice(0, 5)
    pyarrow.parquet.write_table(rows, source / "measurement/0002.parquet")
    with pytest.raises(SourceError, match="number 1 of the files"):
        cohort(source.parent)
    renamed = rows.rename_columns({"value_as_number": "value"})
    pyarrow.parquet.write_table(renamed, source / "measurement/0001.parquet")
    with pytest.raises(SourceError, match="has no column `value"):
        cohort(source.parent)
