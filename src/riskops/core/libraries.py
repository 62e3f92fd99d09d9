"""The versions of the libraries that a result can depend on."""

from functools import cache
from importlib.metadata import distributions
from platform import python_version

_LIBRARIES = (
    "riskops", "duckdb", "lightgbm", "mlflow", "numpy", "optuna", "pandas", "pyarrow",
    "scikit-learn", "scipy", "xgboost", "xgboost-cpu",
)  # fmt: skip


@cache
def library_versions() -> dict[str, str]:
    versions = {"python": python_version()}
    for library in _LIBRARIES:
        for found in distributions(name=library):
            versions[library] = found.version
    return versions
