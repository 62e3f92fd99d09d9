"""From a matrix to calibrated risks, by all that was learned from one set of training rows."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from riskops.core.arrays import Floats
from riskops.core.frozen import Frozen
from riskops.model.calibration import Calibrator
from riskops.model.learners import learner_named
from riskops.model.learners.interface import Fitted
from riskops.model.losses import Link
from riskops.model.matrix import Matrix
from riskops.model.preprocessor import Preprocessor


class StoredPredictor(Frozen):
    learner: str
    preprocessor: Preprocessor
    link: Link
    calibrators: tuple[Calibrator, ...]


@dataclass(frozen=True)
class Predictor:
    learner: str
    preprocessor: Preprocessor
    fitted: Fitted
    link: Link
    calibrators: tuple[Calibrator, ...] = ()

    def calibrated(self, calibrator: Calibrator) -> Self:
        """This predictor, with one more correction applied to its risks."""
        return replace(self, calibrators=(*self.calibrators, calibrator))

    def risk(self, matrix: Matrix) -> Floats:
        """The calibrated risk of each row, of which there may be none."""
        if not len(matrix):  # Given no rows, the libraries raise or return another shape.
            return np.empty(0)
        risk = self.link(self.fitted.margin(self.preprocessor.transform(matrix)))
        for calibrator in self.calibrators:
            risk = calibrator(risk)
        return risk

    def contributions(self, matrix: Matrix) -> Floats:
        """SHAP values before calibration: a row for each row, and a column for each feature."""
        if not len(matrix):
            return np.empty((0, matrix.width))
        origins = self.preprocessor.origins(matrix.dense.shape[1])
        columns = np.arange(len(origins))
        owner = csr_array((np.ones(len(origins)), (columns, origins)), (len(origins), matrix.width))
        return np.asarray(self.fitted.contributions(self.preprocessor.transform(matrix)) @ owner)

    def files(self) -> dict[str, bytes]:
        stored = StoredPredictor(
            **{key: getattr(self, key) for key in StoredPredictor.model_fields}
        )
        return {"predictor.json": stored.model_dump_json().encode(), "learner": self.fitted.dump()}

    @classmethod
    def from_files(cls, files: dict[str, bytes]) -> Self:
        stored = StoredPredictor.model_validate_json(files["predictor.json"])
        return cls(
            **dict(stored), fitted=learner_named(stored.learner).fitted.load(files["learner"])
        )
