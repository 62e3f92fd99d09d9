"""`monitoring`: how the served model is watched."""

from pydantic import Field

from riskops.core.frozen import Frozen


class Monitoring(Frozen):
    least_shift: float = Field(
        0.15, gt=0, description="The smallest drift worth an alert, in standard deviations."
    )
