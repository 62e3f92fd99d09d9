"""The fitted model: saved as data, and the only code that turns variables into risks."""

from riskops.model.risk_model import RiskModel

__all__ = ["RiskModel"]
