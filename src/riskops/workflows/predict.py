"""`predict`: batch scores, to a file, a PostgreSQL table or a worklist."""

import glob
import hashlib
import os
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import date
from pathlib import Path

import pandas as pd
import pyarrow as pa

from riskops.core.errors import RefusedError, RiskopsError
from riskops.core.files import replacing, spare_inputs
from riskops.core.frozen import Frozen
from riskops.core.settings import Settings
from riskops.serving.batch.daily import Days, score_days
from riskops.serving.batch.worklist import Worklist
from riskops.sources.tables.raw import Tabular
from riskops.sources.tables.writing import check_destination, write_table
from riskops.workflows.load import LoadedModel, load

Place = str | os.PathLike[str]


class Predicted(Frozen):
    name: str
    version: int
    rows: int
    approved: bool
    logged: bool
    out: Path | None = None
    table: str | None = None
    worklist: Path | None = None


def predict(
    model: str,
    data: "Tabular | None" = None,
    out: Place | None = None,
    *,
    table: str | None = None,
    as_of: date | str | None = None,
    since: date | str | None = None,
    worklist: Place | None = None,
    settings: Settings | None = None,
) -> Predicted:
    """Score a batch, and write the risks whole or not at all.

    Args:
        model: `name` for the champion, or `name/3` for a version.
        data: A file, folder or frame. Every row is scored, in order.
        out: A .csv, .csv.gz or .parquet file, or a PostgreSQL URL.
        table: The PostgreSQL table to add the risks to.
        as_of: Score and log only those whose index time is on this day, in `data` or else in
            the model's own source.
        since: With `as_of`, start from this day.
        worklist: An .html page to write for clinicians.
        settings: The store and the user. By default, those that the environment names.

    Returns:
        How many rows were scored, and where they went.

    Raises:
        RiskopsError: There is no such model or version.
        DataError: The data cannot be read.
        RefusedError: A worklist was asked of a version that is not approved.

    Example:
        >>> riskops.predict("readmission", "stays.csv", "risks.csv").rows
        1500
    """
    settings = Settings.resolve(settings)
    days = _days(data, as_of, since)
    url = _database(out, table, settings)
    file = Path(out) if out and not url else None
    page = Path(worklist) if worklist else None
    _check_files(data, file, page)
    if not (out or page or days):
        raise RiskopsError("Say where the risks go, with `--out` or `--worklist`.")
    loaded = load(model, settings=settings)
    version = loaded.version
    if page and not version.approver:
        raise RefusedError(f"{version} is not approved, so it cannot make a worklist.")
    listing = Worklist(loaded.scorer, str(days or "")) if page else None
    pieces = _pieces(loaded, data, days, listing)
    with ExitStack() as stack:
        draft = stack.enter_context(replacing(page)) if page else None
        if listing and draft:
            pieces = _then_write(pieces, listing, draft)
        if url and table:
            from riskops.serving.batch.postgres import write_scores

            rows = write_scores(pieces, url, table, version.name, days or _fingerprint(data))
        else:
            rows = write_table(pieces, file) if file else sum(map(len, pieces))
    approved = bool(version.approver)
    return Predicted(
        name=version.name,
        version=version.number,
        rows=rows,
        approved=approved,
        logged=approved and bool(days),
        out=file,
        table=table,
        worklist=page,
    )


def _pieces(
    loaded: LoadedModel, data: "Tabular | None", days: Days | None, listing: Worklist | None
) -> Iterator[pa.Table]:
    if days:
        scores, keys = score_days(loaded.scorer, days, loaded.settings)
        more = {"subject": scores.rows.subject, "index_time": scores.rows.index_time}
        scored = iter([(scores, more | {"prediction_id": keys})])
    else:
        assert data is not None
        scored = ((scores, {}) for scores in loaded.scores(data))
    for scores, columns in scored:
        if listing:
            listing.add(scores)
        yield loaded.table(scores, **columns)


def _then_write(pieces: Iterator[pa.Table], listing: Worklist, draft: Path) -> Iterator[pa.Table]:
    """The page is drafted before the scores are committed, so that both appear or neither."""
    yield from pieces
    draft.write_text(listing.page(), "utf-8")


def _days(
    data: "Tabular | None", as_of: date | str | None, since: date | str | None
) -> Days | None:
    if as_of is None:
        if since or data is None:
            raise RiskopsError("Name a file to score, or a day with `--as-of`.")
        return None
    try:
        first, last = (date.fromisoformat(str(day)) for day in (since or as_of, as_of))
    except ValueError:
        raise RiskopsError("Write a day as year-month-day, such as 2025-03-01.") from None
    if first > last:
        raise RiskopsError("`--since` is later than `--as-of`.")
    return Days(first, last, data)


def _database(out: Place | None, table: str | None, settings: Settings) -> str | None:
    url = settings.expand(out) if isinstance(out, str) else ""
    if url.startswith(("postgres://", "postgresql://")) != bool(table):
        raise RiskopsError("`--table` and a postgresql:// URL in `--out` go together.")
    if "://" in url and not table:
        raise RiskopsError("`--out` takes a file or a postgresql:// URL.")
    return url if table else None


def _check_files(data: "Tabular | None", file: Path | None, page: Path | None) -> None:
    if file:
        check_destination(file)
        spare_inputs(file, data)
    if page and page.suffix.lower() not in (".html", ".htm"):
        raise RiskopsError(f"Cannot write {page}: a worklist is an .html file.")


def _fingerprint(data: "Tabular | None") -> str:
    """The same for the same content, so that scoring it again adds nothing to a table."""
    if isinstance(data, pd.DataFrame):
        rows = pd.util.hash_pandas_object(data).to_numpy()
        return hashlib.sha256(rows.tobytes()).hexdigest()[:16]
    place = Path(str(data))
    named = [place] if place.exists() else map(Path, glob.glob(str(data), recursive=True))
    files = sorted(f for each in named for f in (each, *each.rglob("*")) if f.is_file())
    if not files:  # A database's rows change, so only a rerun on the same day is the same batch.
        return hashlib.sha256(f"{data} {date.today()}".encode()).hexdigest()[:16]
    digests = []
    for file in files:
        with file.open("rb") as content:
            digests.append(hashlib.file_digest(content, "sha256").hexdigest())
    whole = hashlib.sha256("".join(sorted(digests)).encode()).hexdigest()
    return (digests[0] if place.is_file() else whole)[:16]
