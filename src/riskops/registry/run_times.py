"""When a training ran. MLflow shows this, and it is never sealed."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class RunTimes:
    """In Unix seconds."""

    started: float
    folds: dict[str, tuple[float, float]] = field(default_factory=dict)
    """The start and end of each outer fold that this training fitted."""
