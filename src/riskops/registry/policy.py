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
from riskops.core.findings import Finding, FindingCode, with_accepted
from riskops.core.frozen import Frozen
from riskops.core.settings import Settings
from riskops.core.validation import validate
from riskops.evidence.gates import GateResult, evaluate_gates
from riskops.evidence.inferiority import worse_than_champion
from riskops.spec.gates import evidence_shape, gate_faults
from riskops.stats.estimate import Estimate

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

    def judge(self, bundle: Bundle, champion: Bundle | None = None) -> PolicyVerdict:
        """Being worse than the champion is held against `champion`, and not the one at training."""
        findings = [f for f in bundle.record.findings if f.code != FindingCode.WORSE_THAN_CHAMPION]
        if champion:
            worse = worse_than_champion(_auroc_minus(bundle, champion), bundle.spec, champion.spec)
            findings += with_accepted(worse, bundle.spec.accept)
        return PolicyVerdict(
            own=evaluate_gates(bundle.spec.gates, bundle.evidence),
            policy=evaluate_gates(self.gates, bundle.evidence),
            marks=[mark for mark in bundle.record.marks if mark in self.refuse],
            findings=[f for f in findings if f.blocks or f.code in self.refuse],
        )


def _auroc_minus(bundle: Bundle, other: Bundle) -> Estimate | None:
    """Whichever version was trained later holds their difference."""
    if own := bundle.record.auroc_minus.get(other.digest):
        return own
    theirs = other.record.auroc_minus.get(bundle.digest)
    if not theirs or theirs.lower is None or theirs.upper is None:
        return None
    return Estimate(estimate=-theirs.estimate, lower=-theirs.upper, upper=-theirs.lower)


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
