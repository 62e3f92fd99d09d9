"""Deciding gates on evidence."""

from collections.abc import Mapping
from typing import Any

from riskops.core.expressions import references
from riskops.core.frozen import Frozen
from riskops.core.names import name_key
from riskops.evidence.evidence import Evidence
from riskops.spec.gates import decide


class GateResult(Frozen):
    name: str
    expression: str
    passed: bool
    figures: dict[str, float | None]
    """What the gate read. None marks a metric that the evidence lacks."""

    @property
    def reading(self) -> str:
        return ", ".join(
            f"{path} is {'unknown' if value is None else format(value, '.4g')}"
            for path, value in self.figures.items()
        )


def evaluate_gates(gates: Mapping[str, str], evidence: Evidence) -> list[GateResult]:
    """A gate that is unknown fails."""
    tree = evidence.model_dump()

    def metric(path: tuple[str, ...]) -> float | None:
        level: Any = tree
        for part in path:
            found = [
                value for key, value in (level or {}).items() if name_key(key) == name_key(part)
            ]
            level = level[part] if len(found) > 1 and part in level else next(iter(found), None)
        return None if level is None else float(level)

    return [
        GateResult(
            name=name,
            expression=gate,
            passed=decide(gate, metric) is True,
            figures={".".join(path): metric(path) for path in references(gate)},
        )
        for name, gate in gates.items()
    ]
