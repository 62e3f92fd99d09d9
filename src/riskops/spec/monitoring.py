"""`monitoring`: how the served model is watched."""

from pydantic import Field

from riskops.core.durations import Duration
from riskops.core.frozen import Frozen
from riskops.spec.data import Names


class Monitoring(Frozen):
    every: Duration | None = Field(None, description="How often the monitor runs.")
    notify: Names = Field((), description="Where alerts go, as URLs or `${VAR}`.")
    least_shift: float = Field(
        0.15, gt=0, description="The smallest drift worth an alert, in standard deviations."
    )
