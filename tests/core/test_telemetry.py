import os
import subprocess
import sys


def test_the_libraries_see_their_telemetry_switched_off():
    script = """
import os
import riskops
from bentoml._internal.utils.analytics.usage_stats import do_not_track
from evidently.telemetry import DO_NOT_TRACK_ENV
from mlflow.environment_variables import MLFLOW_DISABLE_TELEMETRY
assert do_not_track() and os.environ[DO_NOT_TRACK_ENV] and MLFLOW_DISABLE_TELEMETRY.get()
"""
    bare = {key: value for key, value in os.environ.items() if key in ("PATH", "HOME")}
    subprocess.run([sys.executable, "-c", script], env=bare, check=True)
