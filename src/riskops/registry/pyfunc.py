"""The loader that every stored MLmodel file names, so it cannot move."""

from pathlib import Path

from riskops.core.settings import Settings
from riskops.registry.mlflow.flavor import PyfuncModel, load_model


def _load_pyfunc(path: str) -> PyfuncModel:
    """MLflow calls this by name."""
    return load_model(Path(path).parent, Settings.from_environment())
