"""The base of riskops's validated, immutable records."""

from pydantic import BaseModel, ConfigDict


class Frozen(BaseModel):
    """Refuses unknown keys and later changes. Validators are built on first use."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        defer_build=True,
        allow_inf_nan=False,
        serialize_by_alias=True,
        validate_by_name=True,
    )
