"""Runs, versions and approvals. The only package that calls MLflow."""

import os

os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
