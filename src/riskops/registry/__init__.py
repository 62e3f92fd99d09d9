"""Runs, versions and approvals. The only package that calls MLflow."""

import os
import warnings

os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
warnings.filterwarnings("ignore", "starlette.middleware.wsgi")  # MLflow's server imports it.
