"""Exports whose patients do not line up are not taken in silence."""

import pytest
from records_support import from_files, messages

from riskops.core.findings import BlockedError

DATA = """
  observed_until: last_event
  patients: {table: people.csv, subject: mrn, birth: dob}
  events: [{table: events.csv, subject: mrn, time: day, code: code}]
"""
EVENTS = "mrn,day,code\n007,2020-01-15,VISIT\n007,2020-01-20,BAD\n"


def warnings(folder, person):
    files = {"people.csv": f"mrn,dob\n{person}\n", "events.csv": EVENTS}
    return messages(from_files(folder, files, DATA, "outcome: {incomplete_follow_up: negative}"))


@pytest.mark.parametrize(
    ("person", "message"),
    [
        ("7,1950-01-01", "people.csv has <11 ids that differ from others only by leading zeros"),
        ("A9,1950-01-01", "people.csv shares no patient"),
        ("007,2050-01-01", "the birth is a placeholder, after the index time"),
    ],
)
def test_a_mismatch_blocks(tmp_path, person, message):
    with pytest.raises(BlockedError, match=message):
        warnings(tmp_path, person)


def test_tables_that_link_raise_no_warning(tmp_path):
    assert not warnings(tmp_path, "007,1950-01-01")
