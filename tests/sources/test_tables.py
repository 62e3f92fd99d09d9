import gzip
from datetime import datetime

import pandas as pd
import pyarrow as pa
import pytest

from riskops import DataError
from riskops.sources.tables.columns import Column, first_non_number, infer_column, read_column
from riskops.sources.tables.raw import read_table
from riskops.sources.tables.writing import write_table
from riskops.spec.data import FileOptions

CLEAN = "code,lab,seen\n0389,1.5,2020-03-14\nV58.6,,2020-04-03\nNone,1200.25,2020-12-01\n"
EXPECTED = {
    "code": ["0389", "V58.6", "None"],
    "lab": [1.5, None, 1200.25],
    "seen": [datetime(2020, 3, 14), datetime(2020, 4, 3), datetime(2020, 12, 1)],
}


def read(source, names=EXPECTED, **options):
    options = FileOptions(**options)
    raw = read_table(source, options)
    columns = [infer_column(raw, name, options, categorical=False) for name in names]
    return {c.name: read_column(raw, c, options).to_pylist() for c in columns}


def saved(folder, content, name="rows.csv"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";").replace("1.5", "1,5").replace("1200.25", "1.200,25"),
        CLEAN.replace("1200.25", '"1,200.25"'),
        CLEAN.replace("1200.25", "1\u00a0200.25"),
        "Export, 2021\n\n" + CLEAN,
        "Export,,\n,,\n" + CLEAN + ",,\n \n",
        CLEAN.replace("code,lab,seen", " Code,LAB , Seen").replace(",1.5", ", 1.5 "),
        CLEAN.replace(",,", ",NA,"),
        CLEAN.replace("2020-03-14", "14/03/2020").replace("2020-04-03", "3/4/2020"),
        CLEAN.replace("2020-03-14", "03/14/2020").replace("2020-04-03", "4/3/2020"),
        CLEAN.replace("2020-03-14", "14-Mar-2020").replace("2020-04-03", "2020/04/03"),
        CLEAN.replace("2020-03-14", "2020-03-14T02:00+02:00").replace("-03\n", "-03 00:00:00Z\n"),
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    assert read(saved(tmp_path, text)) == EXPECTED


def test_other_formats(tmp_path):
    frame = pd.DataFrame(EXPECTED)
    frame.to_parquet(tmp_path / "rows.parquet")
    frame.to_excel(tmp_path / "rows.xlsx", startrow=2, index=False)
    zipped = saved(tmp_path, gzip.compress(CLEAN.encode()), "rows.csv.gz")
    for source in (frame, tmp_path / "rows.parquet", tmp_path / "rows.xlsx", zipped):
        assert read(source) == EXPECTED
    assert read(saved(tmp_path, CLEAN.encode("utf-16")), encoding="utf-16") == EXPECTED


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\n03/04/2020,1\n", "data.date_format"),
        ("a,b\n13/04/20,1\n", "two-digit years"),
        ("a;b\n1,234;1\n", "data.decimal"),
        ("a;b\n1,234;1\npending;1\n", "data.decimal"),
        ("a;b\n1,4;1\n1.2;1\n", "decimal comma, and some a point"),
        ("a,b\né,1\n".encode("cp1252"), "data.encoding"),
        ("a,b\n1,2\n".encode("utf-16"), "data.encoding"),
        ("a,b\n1,2\nsecret,4,5\n6,7\n", "line 3 has 3 cells"),
        ("a,A\n1,2\n", "two columns"),
        ("", "is empty"),
    ],
)
def test_doubtful_files_are_refused(tmp_path, content, message):
    with pytest.raises(DataError, match=message) as caught:
        read(saved(tmp_path, content), ["a"])
    assert "secret" not in str(caught.value)


def test_an_odd_value_far_down_is_found_and_not_quoted(tmp_path):
    raw = read_table(saved(tmp_path, "a,b\n" + "1,2\n" * 499_999 + ">6,2\n"), FileOptions())
    assert infer_column(raw, "a", FileOptions(), categorical=False).kind == "text"
    with pytest.raises(DataError, match="row 500000, `a`: a value of the form `>#`"):
        read_column(raw, Column(name="a", kind="number"), FileOptions())


@pytest.mark.parametrize(
    ("cells", "is_stray"),
    [
        (["$1200.5", "$3"], True),
        (["5 mg", "7.5 mg"], True),
        (["<0.01", "<0.01", "0.4"], True),
        (["not done"] * 50 + [str(i) for i in range(12)], True),
        (["None", ">7", ">8", "Norm"], False),
        (["[0-10)", "[10-20)"], False),
        (["1a", "2b", "3c", "4"], False),
    ],
)
def test_quantities_are_not_taken_for_categories(cells, is_stray):
    raw = read_table(pd.DataFrame({"a": cells}), FileOptions())
    assert bool(first_non_number(raw, "a", FileOptions())) == is_stray


def test_codes_that_lost_their_zeros_are_refused():
    codes = read_table(pd.DataFrame({"a": ["0389", "250.10"]}), FileOptions())
    column = infer_column(codes, "a", FileOptions(), categorical=False)
    numbers = read_table(pd.DataFrame({"a": [389, 250.1]}), FileOptions())
    with pytest.raises(DataError, match="zeros matter"):
        read_column(numbers, column, FileOptions())


def test_a_float32_reads_as_it_was_written():
    assert read(pd.DataFrame({"a": [1.3]}, dtype="float32"), ["a"]) == {"a": [1.3]}


def test_written_text_cannot_run_in_a_spreadsheet(tmp_path):
    cells = ["=1+1", "@x", "-2+3", "+cmd", "-9066461348710750663", "00123"]
    write_table([pa.table({"id": cells})], tmp_path / "out.csv")
    written = pd.read_csv(tmp_path / "out.csv", dtype=str)["id"].tolist()
    assert written == ["'" + cell for cell in cells[:4]] + cells[4:]
