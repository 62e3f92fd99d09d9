"""A version as an MLflow model, which gives its risks by the code that the endpoint runs."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from mlflow import pyfunc
from mlflow.exceptions import MlflowException
from mlflow.models import Model, ModelSignature
from mlflow.protos.databricks_pb2 import INVALID_PARAMETER_VALUE
from mlflow.types.schema import AnyType, ColSpec, Schema, TensorSpec

from riskops.artifact.bundle import FOLDER, Bundle
from riskops.artifact.documents import StoredModel
from riskops.cohort import RowBuilder, builder_for
from riskops.cohort.requests import JsonSchema, ParsedRequest, SentRow
from riskops.core.arrays import Floats
from riskops.core.errors import DataError, TooLargeError
from riskops.core.settings import Settings
from riskops.model import RiskModel
from riskops.model.horizons import horizon_risks
from riskops.registry.mlflow.environment import CONDA_FILE, PYTHON_FILE, write_environment

_LOADER = "riskops.registry.pyfunc"


def save_model(bundle: Bundle, folder: Path, run_id: str, settings: Settings) -> None:
    bundle.write(folder / FOLDER)
    write_environment(folder)
    stored = StoredModel.model_validate_json(bundle.current["model.json"])
    signature = _signature(builder_for(stored.plan, settings).request_schema(), stored.horizons)
    model = Model(run_id=run_id, signature=signature, metadata={"digest": bundle.digest})
    pyfunc.add_to_model(model, _LOADER, data=FOLDER, conda_env=CONDA_FILE, python_env=PYTHON_FILE)
    model.save(str(folder / "MLmodel"))


def _signature(request: JsonSchema, horizons: Iterable[str]) -> ModelSignature:
    """It names the fields, and leaves their types to riskops.

    MLflow's own types would refuse integers for a number, and read the text "false" as true.
    """
    inputs = []
    for name, field in request["properties"].items():
        # MLflow drops the columns that it does not name, so the source's own header is there too.
        spellings = dict.fromkeys((name, field.get("title", name)))
        required = name in request["required"] and len(spellings) == 1
        inputs += [ColSpec(AnyType(), spelling, required) for spelling in spellings]
    outputs = Schema([TensorSpec(np.dtype("float64"), (-1,))])
    if earlier := [f"risk_{name}" for name in horizons]:
        outputs = Schema([ColSpec("double", name) for name in ("risk", *earlier)])
    return ModelSignature(Schema([*inputs]), outputs)


class _InputError(MlflowException, DataError):
    """`mlflow models serve` passes on the message only of MLflow's own errors."""


@dataclass(frozen=True)
class PyfuncModel:
    model: RiskModel
    builder: RowBuilder

    def predict(self, data: Any, params: dict[str, Any] | None = None) -> Floats | pd.DataFrame:
        """The risk for each row of a data frame, whose columns are a request's fields.

        A model with horizons gives a frame, with a column for each beside `risk`.
        """
        sent, risks, doubtful = self._rows(pd.DataFrame(data)), [np.empty(0)], 0
        for parsed in self._parse(sent, 0) if sent else ():
            risks.append(self.model.risk(parsed.rows))
            doubtful += sum(map(bool, parsed.warnings))
        if doubtful:
            message = f"{doubtful} rows have warnings, which riskops's own endpoint would give."
            warnings.warn(message, stacklevel=2)
        risk = np.concatenate(risks)
        earlier = {f"risk_{n}": r for n, r in horizon_risks(self.model.horizons, risk).items()}
        return pd.DataFrame({"risk": risk} | earlier) if earlier else risk

    def _rows(self, frame: pd.DataFrame) -> list[SentRow]:
        """A frame cannot leave a field out of one row, so a null list counts as not sent."""
        if not frame.columns.is_unique:
            raise DataError("Two columns have the same name. Send each once.")
        fields = self.builder.request_schema()["properties"]
        lists = [name for name, field in fields.items() if field.get("type") == "array"]
        records = frame.astype(object).where(frame.notna(), None).to_dict("records")
        return [
            {str(k): _plain(v) for k, v in row.items() if v is not None or k not in lists}
            for row in records
        ]

    def _parse(self, sent: Sequence[SentRow], first: int) -> Iterator[ParsedRequest]:
        """In pieces that a request could hold."""
        if len(sent) <= self.builder.max_request_rows:
            try:
                yield self.builder.from_request(sent)
                return
            except TooLargeError:
                if len(sent) == 1:
                    raise
            except DataError as error:
                place = f"Counting from row {first + 1}: " if first else ""
                raise _InputError(f"{place}{error}", INVALID_PARAMETER_VALUE) from None
        half = len(sent) // 2
        yield from self._parse(sent[:half], first)
        yield from self._parse(sent[half:], first + half)


def _plain(value: Any) -> Any:
    """As JSON would hold it."""
    if value is None or type(value) in (str, int, bool):
        return value
    if isinstance(value, np.ndarray | list):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if pd.isna(value):
        return None
    if isinstance(value, np.datetime64):
        value = pd.Timestamp(value)
    if hasattr(value, "isoformat"):
        return value.isoformat()
    return value.item() if isinstance(value, np.generic) else value


def load_model(folder: Path, settings: Settings) -> PyfuncModel:
    """Raises RefusedError if the files do not give the digest that MLmodel holds."""
    digest = (Model.load(str(folder)).metadata or {})["digest"]
    model = Bundle.read(folder / FOLDER).verified(digest, "this model").model
    return PyfuncModel(model, builder_for(model.plan, settings))
