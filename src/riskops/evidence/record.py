"""Where a version came from."""

from datetime import datetime
from importlib.metadata import distributions
from platform import python_version
from typing import Literal

from riskops.cohort.attrition import AttritionStep
from riskops.core.frozen import Frozen
from riskops.training.results import Search

Mark = Literal["synthetic_data", "quick", "uncorrected_sampling"]
"""Facts about a run that a policy may hold against it: made-up records, cut-down validation, and
case-control or balanced data without a correction for the true prevalence."""

_LIBRARIES = {
    "riskops", "duckdb", "lightgbm", "mlflow", "numpy", "optuna", "pandas", "pyarrow",
    "scikit-learn", "scipy", "xgboost", "xgboost-cpu",
}  # fmt: skip


class Record(Frozen):
    trained_at: datetime
    rows: int
    events: int
    attrition: tuple[AttritionStep, ...]
    warnings: tuple[str, ...]
    marks: tuple[Mark, ...] = ()
    folds: tuple[Search, ...]
    final: Search
    spec_fingerprint: str
    data_fingerprint: str
    libraries: dict[str, str]


def library_versions() -> dict[str, str]:
    versions = {"python": python_version()}
    for library in sorted(_LIBRARIES):
        for found in distributions(name=library):
            versions[library] = found.version
    return versions
