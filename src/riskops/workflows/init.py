"""`init`: a commented first draft of a spec."""

import json
import os
import re
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from riskops.cohort.events.survey import survey_events, survey_exports
from riskops.cohort.table.survey import survey_table
from riskops.core.errors import RiskopsError
from riskops.sources.adapters import adapters
from riskops.sources.tables.folders import data_files
from riskops.sources.tables.raw import read_pieces, read_table
from riskops.spec.data import CommandOptions, RecordsData
from riskops.spec.shipped import standalone


def init(
    data: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    outcome: str | None = None,
    *,
    study: str | None = None,
    **options: str | None,
) -> str:
    """Draft a commented spec from your data, or copy a shipped study.

    Args:
        data: A table; a folder of OMOP, MEDS or your own exports; or an OMOP DuckDB file.
        out: A new file to write the draft to.
        outcome: The table's outcome column. By default it is guessed.
        study: A shipped spec's name, in place of `data`.
        **options: `encoding`, `decimal`, `date_format`, `quoting` and `sheet`, as in a spec.

    Returns:
        The draft, as YAML.

    Raises:
        RiskopsError: `out` exists, or there is no such study.
        DataError: The data cannot be read.

    Example:
        >>> "event: readmitted = 1" in riskops.init("stays.csv", outcome="readmitted")
        True
    """
    if out and Path(out).exists():
        raise RiskopsError(f"{out} exists already. Name another file.")
    stated = {key: value for key, value in options.items() if value}
    if study and (data or outcome or stated):
        raise RiskopsError("--from takes only --out. Give your data later, with `train --data`.")
    if study:
        draft = standalone(study)
    elif data:
        draft = _draft(Path(data), out, outcome, stated)
    else:
        raise RiskopsError("Name your data, or a spec to start from with --from.")
    if out:
        Path(out).write_text(draft, encoding="utf-8")
    return draft


def _draft(
    source: Path, out: str | os.PathLike[str] | None, outcome: str | None, stated: dict[str, str]
) -> str:
    name = re.sub(r"[^A-Za-z0-9]+", "-", (Path(out) if out else source).name.split(".")[0])

    def locate(path: Path) -> str:
        return os.path.relpath(path, Path(out).parent) if out else os.path.abspath(path)

    context: dict[str, Any] = {
        "name": name.strip("-")[:60].lower() or "model",
        "location": locate(source),
        "options": stated,
    }
    reading = CommandOptions.of(stated)
    key = next((k for k, a in adapters().items() if a.recognises(source, RecordsData())), None)
    if key == "omop":
        template = key
    elif key:
        template, context["found"] = "records", survey_events(key, source)
    elif source.is_dir() and _holds_several_tables(files := data_files(source), reading):
        template, context["found"] = "records", survey_exports(files, reading, locate)
    else:
        raw = read_table(source, reading)
        template, context["found"] = "table", survey_table(raw, reading, outcome)
    drafts = Environment(
        loader=PackageLoader(__package__, "drafts"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    drafts.filters |= {"yaml": _yaml, "comment": lambda text: " ".join(text.split())}
    return drafts.get_template(f"{template}.yaml.jinja").render(context)


def _holds_several_tables(files: list[Path], options: CommandOptions) -> bool:
    """The parts of one table all have the same columns."""
    return len({tuple(next(read_pieces(file, options)).cells.column_names) for file in files}) > 1


def _yaml(value: str | bool | list[str]) -> str:
    """Text that stays text in YAML, quoted only where it has to be."""
    if isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, list):
        return f"[{', '.join(map(_yaml, value))}]"
    is_plain = re.fullmatch(r"[\w./][\w./ =<>'-]*", value) and value.lower() not in ("null", ".")
    return value if is_plain and value == value.strip() else json.dumps(value)
