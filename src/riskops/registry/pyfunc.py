"""The MLflow flavour, so that `mlflow.pyfunc.load_model` gives risks by the same code."""

import json
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from riskops.artifact.bundle import FOLDER, Bundle
from riskops.cohort import builder_for
from riskops.core.arrays import Floats
from riskops.core.files import write_private
from riskops.core.settings import Settings
from riskops.model import RiskModel

if TYPE_CHECKING:
    import pandas as pd


def save_model(bundle: Bundle, folder: Path) -> None:
    bundle.write(folder / FOLDER)
    flavours = {"python_function": {"loader_module": __name__, "data": FOLDER}}
    manifest = {"flavors": flavours, "metadata": {"digest": bundle.digest}}
    write_private(folder / "MLmodel", json.dumps(manifest, indent=1).encode())
    write_private(folder / "requirements.txt", f"riskops=={version('riskops')}\n".encode())


@dataclass(frozen=True)
class _Pyfunc:
    model: RiskModel

    def predict(self, frame: "pd.DataFrame", params: dict[str, Any] | None = None) -> Floats:
        builder = builder_for(self.model.plan, Settings.from_environment())
        return np.concatenate([self.model.risk(rows) for rows in builder.read(frame)])


def _load_pyfunc(path: str) -> _Pyfunc:
    """MLflow calls this by name."""
    folder = Path(path)
    digest = json.loads(folder.with_name("MLmodel").read_bytes())["metadata"]["digest"]
    return _Pyfunc(Bundle.read(folder).verified(digest, "this model").model)
