"""The registry's policy: what every version must meet, on top of its own gates."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator

from riskops.artifact.bundle import Bundle
from riskops.artifact.record import Mark
from riskops.core.documents import read_document
from riskops.core.errors import SpecError, did_you_mean
from riskops.core.expressions import Expression
from riskops.core.findings import Finding, FindingCode
from riskops.core.frozen import Frozen
from riskops.core.settings import Settings
from riskops.core.validation import validate
from riskops.evidence.gates import GateResult, evaluate_gates
from riskops.spec.gates import evidence_shape, gate_faults

_MARKS: dict[Mark, str] = {
    "synthetic_data": "it was trained on synthetic records",
    "quick": "its validation was cut down",
    "uncorrected_sampling": "it was trained on case-control data without a prevalence correction",
}


@dataclass(frozen=True)
class PolicyVerdict:
    own: list[GateResult]
    policy: list[GateResult]
    marks: list[Mark]
    findings: list[Finding]
    """Those that block, and those whose code the policy refuses."""

    @property
    def objections(self) -> list[str]:
        """Why the version cannot be approved, whoever asks."""
        failed = [
            f"it failed {whose} gate `{gate.name}` ({gate.reading})"
            for whose, gates in (("its own", self.own), ("the policy's", self.policy))
            for gate in gates
            if not gate.passed
        ]
        refused = [f"{_MARKS[mark]}, which the policy refuses" for mark in self.marks]
        found = [
            f"it has the finding `{each.code}`, which "
            f"{'its spec does not accept' if each.blocks else 'the policy refuses'} "
            f"({each.message.rstrip('.')})"
            for each in self.findings
        ]
        return failed + refused + found


def _refusable(code: str) -> str:
    if code not in (known := [*_MARKS, *FindingCode]):
        hint = did_you_mean(code, known)
        raise ValueError(f"Expected {', '.join(_MARKS)} or a finding's code, not `{code}`.{hint}")
    return code


class Policy(Frozen):
    gates: dict[str, Expression] = {}
    refuse: tuple[Annotated[str, AfterValidator(_refusable)], ...] = ()

    def judge(self, bundle: Bundle) -> PolicyVerdict:
        return PolicyVerdict(
            own=evaluate_gates(bundle.spec.gates, bundle.evidence),
            policy=evaluate_gates(self.gates, bundle.evidence),
            marks=[mark for mark in bundle.record.marks if mark in self.refuse],
            findings=[f for f in bundle.record.findings if f.blocks or f.code in self.refuse],
        )


def read_policy(folder: Path, settings: Settings) -> Policy:
    """The default, under the file that RISKOPS_POLICY names or else the store's policy.yaml."""
    tree = read_document(Path(__file__).with_name("policy.yaml"))
    named, own = settings.policy, folder / "policy.yaml"
    if named or os.path.lexists(own):
        tree = tree.under(read_document(Path(named or own)))
    policy = validate(Policy, tree)
    problems = [
        tree.problem(("gates", name), fault)
        for name, gate in policy.gates.items()
        for fault in gate_faults(gate, evidence_shape())
    ]
    if problems:
        raise SpecError(problems)
    return policy
