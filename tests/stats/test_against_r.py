import json

import numpy as np
import pandas as pd
import pytest

from riskops.stats import calibration
from riskops.stats.discrimination import auroc


@pytest.mark.parametrize("side", ["model", "baseline"])
def test_binary(shared, side):
    rows = pd.read_csv(shared / "reference/statistics/binary.csv")
    expected = json.loads((shared / "reference/statistics/expected.json").read_text())["binary"][
        side
    ]
    arguments = (rows.y.to_numpy() == 1, rows[f"p_{side}"].to_numpy(), np.ones(len(rows)))
    assert auroc(*arguments).error(None) == pytest.approx(expected["auroc"]["se"], rel=1e-7)
    assert calibration.brier(*arguments).value == pytest.approx(expected["brier"], abs=1e-9)
    for statistic in (auroc, calibration.calibration_intercept, calibration.calibration_slope):
        reference = expected[statistic.__name__]["estimate"]
        assert statistic(*arguments).value == pytest.approx(reference, abs=1e-7)
