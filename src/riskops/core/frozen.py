"""The base of riskops's validated, immutable records."""

from typing import Any, Self, cast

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
        json_schema_serialization_defaults_required=True,
    )

    def changed(self, **fields: Any) -> Self:
        """A copy that, unlike `model_copy`'s, keeps no cached property of this one."""
        own = {name: getattr(self, name) for name in type(self).model_fields}
        return cast(Self, self.model_construct(**own | fields))
