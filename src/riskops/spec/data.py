"""`data`: where the rows come from."""

import codecs
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from riskops.core.frozen import Frozen
from riskops.spec.fields import Location, Text, one_or_many

Names = Annotated[tuple[Text, ...], one_or_many(Text)]


def _known_encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError(f"`{name}` is not an encoding. Try utf-8, utf-16 or cp1252.") from None
    return codecs.lookup(name).name


class FileOptions(Frozen):
    """How a file's cells are written, where the file cannot say."""

    missing: Names = Field((), description="Cell values that mean missing, besides an empty cell.")
    encoding: Annotated[str, AfterValidator(_known_encoding)] = "utf-8"
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark.")
    date_format: str | None = Field(None, description="A strptime format, such as %d/%m/%Y.")
    sheet: Text | None = Field(None, description="The worksheet, if the workbook has several.")


class TableData(FileOptions):
    """A ready-made table with one row for each prediction."""

    table: Location = Field(description="A CSV, TSV, Parquet or xlsx file; text may be gzipped.")
    id: Text | None = Field(None, description="The column that identifies a row.")
    subject: Text | None = Field(None, description="The column that identifies a patient.")
    time: Text | None = Field(None, description="The column that holds the index time.")
    categorical: Names = Field((), description="Variables that hold codes, not quantities.")
    future: Names = Field((), description="Columns that only `outcome` may read.")


Data = TableData
