# From this folder: bentoml build. The bento holds no model: it follows the registry.
service: service:Service
description: Every approved riskops model, behind keys and a prediction log.
include: [service.py, wheels/*.whl]
python:
  # Put the wheel here first, with `uv build --wheel --out-dir serving/wheels` in the clone.
  # The service's `image` has `wheels` copied before this is installed.
  packages: [./wheels/riskops-0.2.0.dev0-py3-none-any.whl]
  lock_packages: false
docker:
  system_packages: [libgomp1]
