"""Files as databases and statistical programs write them."""

from datetime import date, datetime

import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pyreadstat
import pytest

import riskops
from riskops import DataError
from riskops.sources.tables.columns import infer_column, read_column
from riskops.sources.tables.raw import read_table
from riskops.spec.data import FileOptions

EXPORT = """
name: test
data:
  observed_until: 2020-03-02
  events: {table: labs.csv, subject: mrn, time: drawn, code: test, value: result, unit: unit}
concepts: {stay: [stay], sodium: [NA]}
variables: {sodium: {last: sodium}}
cohort: {index: {event: stay, pick: first}}
outcome: {event: stay, window: 30d}
features: [sodium]
algorithm: linear
"""


def read(source, name, **options):
    options = FileOptions(**options)
    raw = read_table(source, options)
    return read_column(raw, infer_column(raw, name, options, False), options).to_pylist()


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "rows.csv").write_text(text, newline="")
        return tmp_path / "rows.csv"

    return save


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("k,a\n1,NULL\n2,\\N\n3,None\n4,NA\n", [None, None, "None", "NA"]),
        ('"k","a"\n1,NA\n2,"NA"\n3,"x"\n', [None, "NA", "x"]),
        ('k,a\n1,NA\n2,"x, y"\n3,z\n', ["NA", "x, y", "z"]),
        ("k,a\n1,ICU\n2, icu \n3,ICU\n", ["ICU"] * 3),
        ("k,a\n1,.\n2,.A\n3,0.5\n", [None, None, 0.5]),
        ("k;a\n1,4;72.500\n0,9;950\n", [72500, 950]),
        ("k;a\n1,4;72,500\n", [72.5]),
        ("k;a\n1.4;72,500\n", [72500]),
        ("k,a\n1.4,1.020\n", [1.02]),
        (
            "k,a\n1,01MAR2020\n2,5Mar2020:12:30:00\n",
            [datetime(2020, 3, 1), datetime(2020, 3, 5, 12, 30)],
        ),
        ("k,a\n-,--\n1,2\n\n(1 rows affected)\n", [2]),
        ('"k"\t"a"\n"1"\t5\t6\n"2"\t7\t8\n', [6, 8]),
        ('"k" "a"\n"x" 5 6\n"y" 7 8\n', [6, 8]),
        ("a,b,b\n1,2,3\n", [1]),
        ("a,b,a\n1,2,1\n", [1]),
        ("k,a\n1,2\nk,a\n3,4\n", [2, 4]),
        ('a,b,note\n1,2,"tired, cold\nand wet, pale, sad"\n3,4,x\n', [1, 3]),
    ],
)
def test_cells(saved, text, expected):
    assert read(saved(text), "a") == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('a|note\n1|ok\n2|"dizzy\n3|ok\n4|ok\n', "line 3 .*data.quoting"),
        ('a,note,b\n1,"5 feet,0\n2,tall",1\n3,ok,0\n', "line 2 .*data.quoting"),
        ('a,note,b\n1,ok,0\n2,"open,1\n3,ok,0\n', "data.quoting"),
        ("k,a\n1,5,6\n2,7,8\n", "one cell more than its header"),
        ("k;m;a\n1,4;1.5;72.500\n", "data.decimal"),
        ("k,a\n1,01MAR20\n", "two-digit years"),
    ],
)
def test_refusals_name_the_cause(saved, text, message):
    with pytest.raises(DataError, match=message):
        read(saved(text), "a")


def test_quoting_can_be_stated(saved):
    file = saved('a|note\n1|"dizzy\n2|ok"\n')
    assert (read(file, "a", quoting=False), read(file, "a", quoting=True)) == ([1, 2], [1])


@pytest.mark.parametrize("cell", ["1900-01-01 00:00:00.000", "01JAN1900", "1900-01-01T00:00Z"])
def test_missing_matches_a_date_however_it_is_written(saved, cell):
    file = saved(f"k,a\n1,{cell}\n2,2020-03-14\n")
    found = read(file, "a", missing=["1900-01-01"], time_zone="America/New_York")
    assert found == [None, datetime(2020, 3, 14)]


@pytest.mark.parametrize(("suffix", "writer"), [("dta", "dta"), ("sav", "sav"), ("xpt", "xport")])
def test_statistical_files(tmp_path, suffix, writer):
    frame = pd.DataFrame({"a": [1.5, None], "day": [date(2020, 3, 1)] * 2, "code": ["007", ""]})
    file = tmp_path / f"rows.{suffix}"
    getattr(pyreadstat, f"write_{writer}")(frame, str(file))
    assert [read(file, name) for name in frame] == [
        [1.5, None],
        [datetime(2020, 3, 1)] * 2,
        ["007", None],
    ]


def test_a_folder_of_parts(tmp_path):
    for site, value in (("east", 1), ("west", 2)):
        (tmp_path / f"site={site}").mkdir()
        pyarrow.parquet.write_table(pa.table({"a": [value]}), tmp_path / f"site={site}/p.parquet")
    (tmp_path / "_SUCCESS").write_text("done")
    assert (read(tmp_path, "a"), read(tmp_path, "site")) == ([1, 2], ["east", "west"])
    (tmp_path / "other.csv").write_text("b,c\n1,2\n")
    with pytest.raises(DataError, match="not one table"):
        read(tmp_path, "a")
    (tmp_path / "_delta_log").mkdir()
    with pytest.raises(DataError, match="Delta table"):
        read(tmp_path, "a")


def test_a_raw_export_keeps_the_code_na_and_has_one_decimal_mark(tmp_path):
    (tmp_path / "spec.yaml").write_text(EXPORT)
    labs = "mrn;drawn;test;result;unit;dose\n1;2020-03-01 08:00;NA;1.400;%s;0,5\n"
    labs += "1;2020-03-02 08:00;stay;;;\n"
    (tmp_path / "labs.csv").write_text(labs % "NULL")
    assert riskops.extract(tmp_path / "spec.yaml").sodium.tolist() == [1400]
    (tmp_path / "labs.csv").write_text(labs % "NA")
    with pytest.raises(DataError, match="`unit`: `NA` could be"):
        riskops.extract(tmp_path / "spec.yaml")
