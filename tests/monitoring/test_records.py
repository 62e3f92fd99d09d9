from contextlib import closing
from importlib.resources import files

import numpy as np
from registry_support import acting
from serving_support import sealed
from support import settings

import riskops
from riskops.cohort import Rows, builder_for
from riskops.prediction_log import PredictionLog
from riskops.registry.client import Registry

SPEC = """
extends: demo.yaml
variables: {dx: {any: condition, by_code: 10}}
features: [age, sex, admissions, lab_*, dx_*]
validation: {outer: 2, inner: 2, trials: 1}
gates: null
monitoring: {outcomes: source}
"""


def test_records_are_judged_alike_from_a_folder_and_from_the_log(tmp_path, home):
    (tmp_path / "demo.yaml").write_bytes(
        files("riskops.workflows").joinpath("demo.yaml").read_bytes()
    )
    (tmp_path / "spec.yaml").write_text(SPEC)
    riskops.synth(tmp_path / "records", patients=3000)
    bundle = sealed(tmp_path / "spec.yaml")
    assert len(bundle.profile.sparse) == 10
    (tmp_path / "records").rename(tmp_path / "old")
    riskops.synth(tmp_path / "records", patients=1500, seed=1, drift=0.03)
    version = Registry(settings()).register(bundle)
    (home / "policy.yaml").write_text("refuse: []\ngates: {}\n")
    with acting("reviewer"):
        riskops.approve(str(version))
    assert riskops.monitor(version.name, tmp_path / "old").status == "ok"

    from_folder = riskops.monitor(version.name, tmp_path / "records")
    rows = Rows.joined(builder_for(bundle.model.plan, settings()).read(None))
    with closing(PredictionLog()) as log:
        log.append(version, bundle, bundle.model.score(rows), ["ward"] * len(rows))
    from_log = riskops.monitor(version.name)
    for result in (from_folder, from_log):
        assert "lab_creatinine" in [alert.variable for alert in result.alerts]
    assert from_log.rows == from_folder.rows
    assert from_log.evidence.events == from_folder.evidence.events > 0
    np.testing.assert_allclose(
        *(r.evidence.model["auroc"].estimate for r in (from_log, from_folder))
    )
