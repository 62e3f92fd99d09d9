"""`cohort`: which rows count."""

from pydantic import Field

from riskops.core.expressions import Expression
from riskops.core.frozen import Frozen


class Cohort(Frozen):
    """Named criteria. Each is a line of the attrition table."""

    include: dict[str, Expression] = Field({}, description="A row must meet all of these.")
    exclude: dict[str, Expression] = Field({}, description="A row must meet none of these.")
    development_only: dict[str, Expression] = Field(
        {}, description="Like `include`, but not applied to patients who are scored later."
    )
