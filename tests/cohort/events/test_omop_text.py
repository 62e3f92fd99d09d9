"""OMOP files that passed through a spreadsheet are refused, never misread."""

import pytest
from records_support import columns, from_files

import riskops

FILES = {
    "cdm/person.csv": "person_id,year_of_birth\n100000,1950\n",
    "cdm/observation_period.csv": "person_id,observation_period_start_date,"
    "observation_period_end_date\n100000,2010-01-01,2022-12-31\n",
}
VISITS = "person_id,visit_concept_id,visit_start_date\n100000,9201,2020-06-15\n"


def read(folder, old, new):
    files = FILES | {"cdm/visit_occurrence.csv": VISITS.replace(old, new)}
    return from_files(folder, files, "{omop: cdm}", "concepts: {visit_: [OMOP/9201]}")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("2020-06-15", "15/06/20", "`visit_start_date` in `visit_occurrence` is not a date"),
        ("2020-06-15", "15-06-20", "YYYY-MM-DD"),
        ("2020-06-15", "2020-15-06", "YYYY-MM-DD"),
        ("100000", "1.2E+05", "`person_id` in `visit_occurrence` is not a whole number"),
        ("visit_concept_id", "PERSON_ID", "two columns named `person_id`"),
        ("person_id", "\r\nperson_id", "header, on top"),
    ],
)
def test_a_damaged_cell_or_header_is_named(tmp_path, old, new, message):
    with pytest.raises(riskops.DataError, match=message):
        read(tmp_path, old, new)


def test_a_round_id_as_r_writes_it_is_exact(tmp_path):
    assert columns(read(tmp_path, "100000", "1e+05"), "subject") == [("100000",)]


def test_a_failed_export_is_not_an_empty_table(tmp_path):
    with pytest.raises(riskops.DataError, match=r"death\.csv has no content"):
        from_files(tmp_path, FILES | {"cdm/death.csv": ""}, "{omop: cdm}")


def test_an_event_without_a_patient_is_counted(tmp_path):
    with pytest.raises(
        riskops.DataError, match="`visit_` has <11 events without a patient or a time"
    ):
        read(tmp_path, "2020-06-15\n", "2020-06-15\n,9201,2020-07-01\n")
