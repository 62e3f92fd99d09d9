"""Switches that stop the libraries from calling home."""

import os

SWITCHES = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "BENTOML_DO_NOT_TRACK": "true",  # BentoML ignores "1".
    "DO_NOT_TRACK": "1",  # Evidently reads only this one.
}


def switch_off() -> None:
    """Set the switches for this process and its children. Call before importing the libraries."""
    os.environ.update(SWITCHES)
