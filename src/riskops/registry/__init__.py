"""Runs, versions and approvals."""

import os
import warnings

os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
# MLflow's cache of webhooks would send one store's events to another's, in the same process.
os.environ.setdefault("MLFLOW_WEBHOOK_CACHE_TTL", "0")
warnings.filterwarnings("ignore", "starlette.middleware.wsgi")  # MLflow's server imports it.
