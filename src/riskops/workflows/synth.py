"""`synth`: made-up patient records, with a known true risk."""

import json
import os
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from riskops.core.errors import RiskopsError
from riskops.core.frozen import Frozen
from riskops.sources.events import SYNTHETIC
from riskops.synthetic.catalogue import catalogue
from riskops.synthetic.chart import Chart
from riskops.synthetic.meds import code_table, meds_shard
from riskops.synthetic.messy import FAULTS, ZONE, Spoiler, numbered_parts, spoilt
from riskops.synthetic.omop import omop_tables, vocabulary_tables
from riskops.synthetic.population import Population
from riskops.synthetic.truth import TRUTH, hazard_table

MAX_PATIENTS = 10_000_000
_SHARD = 10_000
_EVERY_SITE = "all"


class Synthesised(Frozen):
    out: Path
    form: str
    patients: int
    events: int
    time_zone: str | None = None
    """What a spec must state as `data.time_zone`, if the records are messy."""


def synth(
    out: str | os.PathLike[str],
    patients: int = 10_000,
    *,
    form: str = "omop",
    site: str = "a",
    seed: int = 0,
    drift: float = 0.0,
    messy: bool = False,
) -> Synthesised:
    """Write made-up patient records with a known true risk, whole or not at all.

    Args:
        out: A new or empty folder.
        patients: How many.
        form: `omop` or `meds`. Both forms of one seed hold the same records.
        site: `a`, `b` or `c`; or `all`, for a folder of that many patients for each.
        seed: One seed always gives the same records.
        drift: The yearly change in the log of every hazard. It also shifts the creatinine
            assay.
        messy: Write the same patients as real exports hold them: with standard concepts, visit
            hierarchies, times in UTC, numbered files, duplicates and placeholders.

    Returns:
        The folder, and the numbers of patients and events.

    Raises:
        RiskopsError: The folder is not empty, or an argument is out of range.

    Example:
        >>> riskops.synth("records", patients=50).patients
        50
    """
    out, sites = Path(out), list(catalogue().sites)
    faults = {
        f"{out} is not empty. Name a new folder.": out.exists()
        and (out.is_file() or any(out.iterdir())),
        "The form is `omop` or `meds`.": form not in ("omop", "meds"),
        f"The site is {', '.join(sites)} or {_EVERY_SITE}.": site not in (*sites, _EVERY_SITE),
        f"Ask for 1 to {MAX_PATIENTS:,} patients.": not 0 < patients <= MAX_PATIENTS,
        "The seed cannot be negative.": seed < 0,
        "The drift is between -0.1 and 0.1.": not abs(drift) <= 0.1,
    }
    if found := [message for message, applies in faults.items() if applies]:
        raise RiskopsError(" ".join(found))
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=".synth") as scratch:
        draft = Path(scratch) / "records"
        folders = {name: draft / name for name in sites} if site == _EVERY_SITE else {site: draft}
        events = sum(
            _write_site(folder, name, patients, form, seed, drift, FAULTS if messy else ())
            for name, folder in folders.items()
        )
        if out.exists():
            for part in list(draft.iterdir()):
                part.rename(out / part.name)
        else:
            draft.rename(out)
    patients, zone = patients * len(folders), ZONE if messy else None
    return Synthesised(out=out, form=form, patients=patients, events=events, time_zone=zone)


def _write_site(
    out: Path,
    site: str,
    patients: int,
    form: str,
    seed: int,
    drift: float,
    faults: Sequence[Spoiler],
) -> int:
    number, events, census = list(catalogue().sites).index(site), 0, []
    spoiling = np.random.default_rng([seed, number])  # Its own, so the patients stay the same.
    for shard, first in enumerate(range(0, patients, _SHARD)):
        rng = np.random.default_rng([seed, number, shard])
        size = min(_SHARD, patients - first)
        chart = Chart(Population(size, catalogue().sites[site], drift, rng))
        person = (number + 1) * MAX_PATIENTS + first + np.arange(size)
        _write(hazard_table(chart.people, person), out / TRUTH / f"{shard:04}.parquet")
        for name, table in spoilt(_tables(chart, person, form), faults, spoiling):
            is_split = faults and form == "omop"
            files = (
                numbered_parts(name, table, shard) if is_split else [(f"{name}/{shard:04}", table)]
            )
            for file, rows in files:
                _write(rows, out / f"{file}.parquet")
        census.append(chart.census(person))
        events += len(chart.events())
    about_codes = vocabulary_tables() if form == "omop" else [("metadata/codes", code_table())]
    for name, table in spoilt(about_codes, faults, spoiling):
        _write(table, out / f"{name}.parquet")
    pyarrow.csv.write_csv(pa.concat_tables(census), out / "census.csv")
    about = {
        "dataset_name": SYNTHETIC,
        "dataset_version": f"site {site}, seed {seed}, drift {drift}",
    }
    (out / "metadata" / "dataset.json").write_text(json.dumps(about))
    return events


def _tables(chart: Chart, person: np.ndarray, form: str) -> Iterator[tuple[str, pa.Table]]:
    yield from (
        omop_tables(chart, person) if form == "omop" else [("data", meds_shard(chart, person))]
    )


def _write(table: pa.Table, file: Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    pyarrow.parquet.write_table(table, file)
