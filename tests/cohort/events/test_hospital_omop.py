"""OMOP as its specification has it, and as sites export it."""

import pytest
from records_support import columns, from_files

import riskops
from riskops.core.findings import BlockedError
from riskops.spec.shipped import shipped

VISITS = "visit_occurrence_id,person_id,visit_concept_id,visit_start_date,visit_end_date"
LABS = "measurement_id,person_id,measurement_concept_id,measurement_date,value_as_number"
DIAGNOSES = "person_id,condition_concept_id,condition_source_concept_id,condition_start_date"
TABLES = {
    "person": "person_id,year_of_birth\n1,1950",
    "observation_period": "person_id,observation_period_start_date,observation_period_end_date\n"
    "1,2015-01-01,2021-12-31",
    "visit_occurrence": f"{VISITS}\n11,1,9201,2020-03-01,2020-03-05",
    "measurement": f"{LABS}\n1,1,10,2020-03-04,1.4",
    "concept": """concept_id,vocabulary_id,concept_code,concept_name
10,LOINC,2160-0,Creatinine
11,LOINC,72166-2,Smoking
12,LOINC,LA18981-3,Some new wording
20,ICD10CM,I50,Heart failure
21,ICD10CM,I50.9,Heart failure
22,ICD10CM,I13.0,Heart and kidney disease
23,ICD10CM,N18.9,Kidney disease
24,ICD10CM,Z66,Do not resuscitate
30,SNOMED,84114007,Heart failure
31,SNOMED,709044004,Kidney disease
32,SNOMED,709000000,Something else""",
}
SPEC = """
concepts: {visit_: [Visit/IP], bad: [Visit/IP], lab: [LOINC/2160-0]}
cohort: {index: {at: end}}
variables: {lab: {last: lab}, labs: {count: lab}, bed_days: {days: visit_}}
"""


def read(folder, concepts="", variables="", text="", data="", **tables):
    files = {f"cdm/{name}.csv": rows + "\n" for name, rows in (TABLES | tables).items() if rows}
    spec = SPEC.replace("concepts: {", f"concepts: {{{concepts}").replace(
        "variables: {", f"variables: {{{variables}"
    )
    return from_files(folder, files, f"{{omop: cdm, {data}}}", spec + text)


def test_times_in_utc_beside_local_dates_need_the_zone(tmp_path):
    tables = {
        "visit_occurrence": f"{VISITS},visit_end_datetime\n"
        "11,1,9201,2020-03-01,2020-03-05,2020-03-06 01:00:00+00:00",
        "measurement": f"{LABS},measurement_datetime\n1,1,10,2020-03-05,1.4,2020-03-05 13:00:00Z\n"
        "2,1,10,2020-03-05,9,2020-03-06 03:00:00Z",
    }
    with pytest.raises(BlockedError, match="mixed_time_zones"):
        read(tmp_path, **tables)
    dataset = read(tmp_path, data="time_zone: America/New_York", **tables)
    assert columns(dataset, "id", "lab") == [("1@2020-03-05T20:00:00", 1.4)]


def test_an_offset_far_down_a_file_is_not_guessed_at(tmp_path):
    rows = [f"{i},1,10,2020-03-04,1,2020-03-04 08:00:00" for i in range(3000)]
    labs = "\n".join(
        [f"{LABS},measurement_datetime", *rows, "0,1,10,2020-03-05,9,2020-03-05 1:00Z"]
    )
    with pytest.raises(riskops.DataError, match="time_zone"):
        read(tmp_path, measurement=labs.replace(" 1:00Z", " 01:00:00Z"))


@pytest.mark.parametrize("name", ["measurement_2", "measurement-part-0001", "MEASUREMENT.002"])
def test_numbered_files_are_all_read(tmp_path, name):
    dataset = read(tmp_path, **{name: f"{LABS}\n2,1,10,2020-03-05,2"})
    assert columns(dataset, "lab", "labs") == [(2, 2)]


def test_a_file_that_may_or_may_not_be_part_of_a_table_is_refused(tmp_path):
    assert len(read(tmp_path, measurement_ext="measurement_id,src_id\n1,a")) == 1
    with pytest.raises(riskops.DataError, match=r"measurement_old\.csv has the columns"):
        read(tmp_path, measurement_old=f"{LABS}\n2,1,10,2020-03-05,2")


def test_a_delta_table_is_refused_by_name(tmp_path):
    (tmp_path / "cdm/measurement/_delta_log").mkdir(parents=True)
    with pytest.raises(riskops.DataError, match="Delta"):
        read(tmp_path, measurement=None)


def test_deaths_of_version_6_are_read(tmp_path):
    person = "person_id,year_of_birth,death_datetime\n1,1950,2020-03-10 00:00:00\n2,1950,"
    assert columns(read(tmp_path, person=person), "outcome", "follow_up") == [(2, 5)]


def test_equal_rows_count_once_and_rows_that_share_a_key_stay(tmp_path):
    rows = ["1,1,10,2020-03-04,1.4,7", "1,1,10,2020-03-04,1.4,7", "1,1,10,2020-03-04,1.4,8"]
    labs = "\n".join([f"{LABS},provider_id", *rows])
    assert columns(read(tmp_path, measurement=labs), "labs") == [(2,)]


def test_one_diagnosis_mapped_twice_counts_once(tmp_path):
    rows = f"{DIAGNOSES}\n1,30,22,2019-01-01\n1,31,22,2019-01-01\n1,30,21,2019-01-01"
    variables = "n: {count: condition}, kidney: {any: kidney}, "
    dataset = read(tmp_path, "kidney: [SNOMED/709044004], ", variables, condition_occurrence=rows)
    assert columns(dataset, "n", "kidney") == [(2, True)]


def test_a_period_that_ends_in_2099_ends_with_the_whole_source(tmp_path):
    period = TABLES["observation_period"].replace("2021", "2099")
    labs = TABLES["measurement"] + "\n2,2,10,2020-03-15,1"
    dataset = read(tmp_path, observation_period=period, measurement=labs)
    assert columns(dataset, "follow_up") == [(10,)]


def test_a_stay_that_was_never_closed_gives_no_bed_days_and_hides_nothing(tmp_path):
    tables = {
        "visit_occurrence": TABLES["visit_occurrence"] + "\n10,1,9201,2016-01-01,",
        "condition_occurrence": f"{DIAGNOSES},visit_occurrence_id\n1,30,21,2016-01-01,10",
    }
    with pytest.raises(BlockedError, match="open for over a year"):
        read(tmp_path, **tables)
    text = "accept: {impossible_date: A test.}"
    dataset = read(tmp_path, "", "n: {count: condition}, ", text, **tables)
    assert columns(dataset, "bed_days", "n") == [(5, 1)]


def test_visits_beneath_inpatient_are_stays_and_one_still_going_on_has_no_discharge(tmp_path):
    visits = f"""{VISITS},visit_type_concept_id
11,1,8717,2020-03-01,2020-03-05,
12,1,32037,2020-03-08,2020-03-09,
13,1,77,2020-05-01,2020-05-05,
14,1,9201,2020-06-01,2020-06-05,32220"""
    ancestry = "ancestor_concept_id,descendant_concept_id\n9201,77"
    dataset = read(tmp_path, visit_occurrence=visits, concept_ancestor=ancestry)
    assert columns(dataset, "id", "outcome") == [
        ("1@2020-03-05", 1),
        ("1@2020-03-09", 0),
        ("1@2020-05-05", 1),
    ]


def test_a_stays_icd_code_among_the_observations_is_known_at_discharge(tmp_path):
    rows = """person_id,observation_concept_id,observation_source_concept_id,observation_date,\
visit_occurrence_id\n1,32,24,2020-03-01,11"""
    how = "dnr: [ICD10CM/Z66], ", "dnr: {any: dnr}, "
    assert columns(read(tmp_path, *how, observation=rows), "dnr") == [(True,)]
    spec = (tmp_path / "spec.yaml").read_text().replace("at: end", "offset: 1d")
    (tmp_path / "spec.yaml").write_text(spec)
    assert riskops.extract(tmp_path / "spec.yaml").dnr.tolist() == [False]


@pytest.mark.parametrize("wording", ['">5,000"', ">5000 ng/mL"])
def test_a_bounded_result_is_its_limit_however_it_is_worded(tmp_path, wording):
    labs = f"{LABS},value_source_value\n1,1,10,2020-03-02,1,\n2,1,10,2020-03-04,5000,{wording}"
    how = "top: {codes: [LOINC/2160-0], bounded: limit}, ", "top: {last: top}, "
    files = {f"cdm/{name}.csv": rows for name, rows in (TABLES | {"measurement": labs}).items()}
    text = f"concepts: {{visit_: [Visit/IP], {how[0]}}}\nvariables: {{{how[1]}}}\n"
    dataset = from_files(tmp_path, files, "{omop: cdm}", text + "cohort: {index: {at: end}}")
    assert columns(dataset, "top") == [(5000,)]


@pytest.mark.parametrize("root", ["ICD10CM/I50", "20"])
def test_an_icd_code_has_the_longer_ones_as_descendants(tmp_path, root):
    how = f"hf: {{descendants_of: [{root}]}}, ", "hf: {any: hf}, "
    dataset = read(tmp_path, *how, condition_occurrence=f"{DIAGNOSES}\n1,30,21,2019-01-01")
    assert columns(dataset, "hf") == [(True,)]


@pytest.mark.parametrize(("concept", "found"), [(30, True), (31, False)])
def test_icd_lists_reach_snomed_through_the_vocabulary_or_block(tmp_path, concept, found):
    how = "hf: [ICD10CM/I50*, ICD10CM/I13.0], ", "hf: {any: hf}, "
    diagnoses = f"{DIAGNOSES}\n1,{concept},0,2019-01-01"
    with pytest.raises(BlockedError, match="codes_unmapped"):
        read(tmp_path, *how, condition_occurrence=diagnoses)
    maps = "concept_id_1,concept_id_2,relationship_id\n" + "\n".join(
        f"{pair},Maps to" for pair in ("21,30", "22,30", "22,31", "23,31")
    )
    dataset = read(tmp_path, *how, condition_occurrence=diagnoses, concept_relationship=maps)
    assert columns(dataset, "hf") == [(found,)]


def test_a_prefix_pools_no_snomed_codes(tmp_path):
    ids = range(1, 13)

    def each(header, *rows):
        return "\n".join([header, *(row.format(i) for i in ids for row in rows)])

    dataset = read(
        tmp_path,
        variables="dx: {any: condition, by_code: 9, prefix: 3}, ",
        observation_period=each(
            TABLES["observation_period"].split()[0], "{},2015-01-01,2021-12-31"
        ),
        visit_occurrence=each(VISITS, "1,{},9201,2020-03-01,2020-03-05"),
        condition_occurrence=each(
            DIAGNOSES, "{},31,0,2019-01-01", "{},32,0,2019-01-01", "{},30,21,2019-01-01"
        ),
    )
    assert [name for name in dataset.table().column_names if name.startswith("dx_")] == [
        "dx_ICD10CM/I50",
        "dx_SNOMED/709000000",
        "dx_SNOMED/709044004",
    ]


def test_the_shipped_concepts_read_smoking_by_its_code_and_labs_in_their_usual_units(tmp_path):
    tables = TABLES | {
        "concept": TABLES["concept"] + "\n40,LOINC,2951-2,Sodium\n41,LOINC,8480-6,Systolic",
        "observation": "person_id,observation_concept_id,observation_date,value_as_concept_id\n"
        "1,11,2020-01-01,12",
        "measurement": f"{LABS},unit_source_value\n1,1,40,2020-01-01,138,mmol/L\n"
        "2,1,40,2020-01-02,140,mEq/L\n3,1,41,2020-01-02,120,mmHg",
    }
    from_files(tmp_path, {f"cdm/{name}.csv": rows for name, rows in tables.items()}, "{omop: cdm}")
    (tmp_path / "study.yaml").write_text(
        f"""extends: {shipped()["fourier"].parent / "parts/common.yaml"}
name: test
data: {{omop: cdm}}
variables: {{smokes: {{last: smoking}}, na: {{mean: lab.sodium}}, sbp: {{last: lab.systolic}}}}
cohort: {{index: {{event: stay}}}}
outcome: {{event: death, window: 30d}}
features: [smokes]
algorithm: linear"""
    )
    found = riskops.extract(tmp_path / "study.yaml")
    assert found[["smokes", "na", "sbp"]].to_numpy().tolist() == [[1, 139, 120]]
