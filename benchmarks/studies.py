"""Train the shipped specs, and print the tables of docs/studies.md.

    python benchmarks/studies.py [--patients 30000] [--full] [--real FOLDER] [NAME ...]

On made-up records, each model is set beside the true risk on the rows that judged it. With
`--real`, the real-data specs run instead, on their files anywhere under that folder.
"""

import argparse
import os
import shutil
import tempfile
from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd

import riskops
from riskops import Settings
from riskops.cohort import build_dataset
from riskops.spec.data import TableData
from riskops.spec.shipped import shipped
from riskops.stats.discrimination import auroc
from riskops.synthetic.catalogue import catalogue
from riskops.synthetic.truth import true_risk
from riskops.training.store import held_out_file

ARTERIAL = ["heart_attack", "stroke"]
TRUE_EVENTS = {
    "vte": ["deep_vein_thrombosis", "pulmonary_embolism"],
    "perform": ["pulmonary_embolism"],
    "ascvd": ARTERIAL,
    "surgery-death": ["death"],
    "surgery-macce": ["death", *ARTERIAL],
    "fourier": ARTERIAL,
}


def true_auroc(spec, version):
    """Of the generator's own risk, on the rows that the evidence comes from."""
    dataset = build_dataset(spec, Settings.from_environment())
    held = pd.read_parquet(
        held_out_file(
            riskops.load(f"{spec.name}/{version}").bundle.digest, Settings.from_environment()
        )
    )
    judged = held.id if held.development.all() else held.id[~held.development]
    chosen = np.flatnonzero(dataset.rows.id.to_pandas().isin(judged))
    rows, outcomes = dataset.rows.take(chosen), dataset.outcomes[chosen]
    events = next(each for start, each in TRUE_EVENTS.items() if spec.name.startswith(start))
    after = pd.Series(["chest_scan" if spec.name == "perform" else ""] * len(rows))
    if "planned" in rows.values.column_names:
        kinds = {code: name for name, e in catalogue().events.items() for code in e.procedures}
        after = rows.values["planned"].to_pandas().map(kinds)
    subjects, times = rows.subject.to_pandas(), rows.index_time.to_pandas()
    window, risk = max(spec.outcome.window, timedelta(1)), np.zeros(len(rows))
    for kind, own in after.groupby(after).indices.items():
        risk[own] = true_risk(spec.data.omop, events, list(subjects[own]), times[own], window, kind)
    return auroc(outcomes.event, risk, outcomes.weights()).value


def show(figures, interval=False):
    if not figures or not (found := figures.get("auroc")):
        return "too few"
    return f"{found.estimate:.3f}" + (f" ({found.lower:.2f}–{found.upper:.2f})" if interval else "")


def line(spec, trained, truth):
    evidence = trained.evidence
    name, first = next(iter(evidence.baselines.items()))
    return [
        f"`{spec.name}`",
        f"{trained.rows:,}",
        f"{trained.events:,}",
        show(evidence.model, interval=True),
        *truth,
        f"{name}: {show(first.baseline)} against {show(first.model)}",
        ", ".join(show(site.model) for site in evidence.external.values()),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="specs to run; by default all")
    parser.add_argument("--patients", type=int, default=30_000, help="a third as many elsewhere")
    parser.add_argument("--full", action="store_true", help="the papers' folds, not --quick")
    parser.add_argument("--real", type=Path, help="a folder that holds the public data sets")
    options = parser.parse_args()
    heads = ["Spec", "Rows", "Events", "AUROC (95%)", *["True risk"] * (not options.real)]
    heads += ["Baseline against model, where it applies", "External"]
    print("|", " | ".join(heads), "|\n" + "|---" * len(heads) + "|")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["RISKOPS_HOME"] = str(Path(scratch) / "home")
        os.environ.pop("MLFLOW_TRACKING_URI", None)
        os.environ.pop("RISKOPS_DATABASE_URI", None)
        folder = Path(scratch) / "specs"
        source = next(iter(shipped().values())).parent
        shutil.copytree(source, folder, ignore=shutil.ignore_patterns("records", "data"))
        for site, part in () if options.real else (("a", 1), ("b", 3), ("c", 3)):
            riskops.synth(folder / "records" / site, options.patients // part, site=site)
        for name in options.names or shipped():
            spec = riskops.check(folder / f"{name}.yaml")
            if isinstance(spec.data, TableData) != bool(options.real):
                continue
            data = options.real and next(options.real.rglob(f"{Path(spec.data.table).name}*"))
            trained = riskops.train(spec, data=data, quick=not options.full)
            truth = [] if options.real else [f"{true_auroc(spec, trained.version):.3f}"]
            print("|", " | ".join(line(spec, trained, truth)), "|", flush=True)


if __name__ == "__main__":
    main()
