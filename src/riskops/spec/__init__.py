"""The spec language: YAML in, a frozen and validated `Spec` out."""

from riskops.spec.loading import load_spec
from riskops.spec.root import Spec

__all__ = ["Spec", "load_spec"]
