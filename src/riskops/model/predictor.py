"""From a matrix to calibrated risks, by all that was learned from one set of training rows."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from riskops.core.arrays import Floats
from riskops.core.frozen import Frozen
from riskops.model.calibration import Calibrator
from riskops.model.learners import learner_named
from riskops.model.learners.interface import Fitted
from riskops.model.matrix import Matrix
from riskops.model.preprocessor import Preprocessor


class _Stored(Frozen):
    learner: str
    preprocessor: Preprocessor
    calibrator: Calibrator


@dataclass(frozen=True)
class Predictor:
    learner: str
    preprocessor: Preprocessor
    fitted: Fitted
    calibrator: Calibrator = field(default_factory=Calibrator)

    def risk(self, matrix: Matrix) -> Floats:
        return self.calibrator(expit(self.fitted.margin(self.preprocessor.transform(matrix))))

    def contributions(self, matrix: Matrix) -> Floats:
        """SHAP values before calibration: a row for each row, and a column for each feature."""
        origins = self.preprocessor.origins(matrix.dense.shape[1])
        columns = np.arange(len(origins))
        owner = csr_array((np.ones(len(origins)), (columns, origins)), (len(origins), matrix.width))
        return np.asarray(self.fitted.contributions(self.preprocessor.transform(matrix)) @ owner)

    def files(self) -> dict[str, bytes]:
        stored = _Stored(
            learner=self.learner, preprocessor=self.preprocessor, calibrator=self.calibrator
        )
        return {"predictor.json": stored.model_dump_json().encode(), "learner": self.fitted.dump()}

    @classmethod
    def from_files(cls, files: dict[str, bytes]) -> Self:
        stored = _Stored.model_validate_json(files["predictor.json"])
        fitted = learner_named(stored.learner).fitted.load(files["learner"])
        return cls(stored.learner, stored.preprocessor, fitted, stored.calibrator)
