"""The MLflow flavour, so that `mlflow.pyfunc.load_model` gives risks by the same code."""

from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from mlflow.models import Model

from riskops.core.arrays import Floats
from riskops.model import RiskModel
from riskops.registry.bundle import FOLDER, Bundle

if TYPE_CHECKING:
    import pandas as pd


def save_model(bundle: Bundle, folder: Path) -> None:
    bundle.write(folder / FOLDER)
    model = Model()
    model.add_flavor("python_function", loader_module=__name__, data=FOLDER)
    model.save(folder / "MLmodel")
    (folder / "requirements.txt").write_text(f"riskops=={version('riskops')}\n")


@dataclass(frozen=True)
class _Pyfunc:
    model: RiskModel

    def predict(self, frame: "pd.DataFrame", params: dict[str, Any] | None = None) -> Floats:
        return np.concatenate([self.model.risk(rows) for rows in self.model.definition.read(frame)])


def _load_pyfunc(path: str) -> _Pyfunc:
    """MLflow calls this by name."""
    return _Pyfunc(Bundle.read(Path(path)).model)
