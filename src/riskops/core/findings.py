"""What riskops notices about data or a design. Code reads `code`; only people read `message`."""

from collections.abc import Iterable, Mapping
from enum import StrEnum, auto
from typing import NamedTuple, Self

from pydantic import computed_field

from riskops.core.arrays import Bools
from riskops.core.errors import DataError
from riskops.core.finding_codes import FindingCode as FindingCode
from riskops.core.finding_codes import Stage
from riskops.core.frozen import Frozen
from riskops.core.masking import masked

MAX_SET_ASIDE = 0.02
"""Past this share of impossible records, something is wrong with the whole table."""


class FindingAction(StrEnum):
    REPAIRED = auto()
    """There is one right reading, and riskops took it."""
    SET_ASIDE = auto()
    """Impossible records were left out, or their values count as missing."""
    BLOCKING = auto()
    """It could change the results, and only the user can settle it."""
    ACCEPTED = auto()
    """The spec accepts it, with a reason."""
    NOTED = auto()
    """It is listed for the reader."""


class Finding(Frozen):
    code: str
    """A `FindingCode`. Stored as text, so that a new code needs no new format."""
    action: FindingAction = FindingAction.NOTED
    count: int | None = None
    """How many rows or records it bears on. None where that is masked, or is no count."""
    message: str
    """The cause and the fix. It never holds a patient's value."""
    reason: str | None = None
    """Why the spec accepts it."""

    @classmethod
    def of(
        cls,
        code: FindingCode,
        message: str,
        count: int | None = None,
        action: FindingAction = FindingAction.NOTED,
    ) -> Self:
        return cls(code=code, action=action, count=count and masked(count), message=message)

    @classmethod
    def blocking(cls, code: FindingCode, message: str, count: int | None = None) -> Self:
        """The message names the key that settles it."""
        return cls.of(code, message, count, FindingAction.BLOCKING)

    @classmethod
    def repaired(cls, code: FindingCode, message: str, count: int | None = None) -> Self:
        return cls.of(code, message, count, FindingAction.REPAIRED)

    @classmethod
    def set_aside(cls, code: FindingCode, message: str, count: int, total: int) -> Self:
        """Blocks if they are too many of the `total` records that could change a result."""
        if count <= MAX_SET_ASIDE * total:
            return cls.of(code, message, count, FindingAction.SET_ASIDE)
        return cls.blocking(code, f"{message} That is over {MAX_SET_ASIDE:.0%} of them.", count)

    @property
    def blocks(self) -> bool:
        return self.action == FindingAction.BLOCKING

    def __str__(self) -> str:
        label = self.action.replace("_", " ").capitalize()
        why = f" Accepted because: {self.reason}" if self.reason else ""
        return f"{label.upper() if self.blocks else label} [{self.code}]: {self.message}{why}"

    def prefixed(self, place: str) -> Self:
        """The same finding, said to come from a site or from an earlier version."""
        return self.model_copy(update={"message": f"{place}: {self.message}"})


class RowFinding(NamedTuple):
    """Something that the caller should know about some of the rows that were scored."""

    rows: Bools
    code: FindingCode
    message: str


class WithFindings(Frozen):
    """The base of a command's result."""

    findings: tuple[Finding, ...]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def warnings(self) -> tuple[str, ...]:
        """The findings' messages."""
        return tuple(finding.message for finding in self.findings)


class BlockedError(DataError):
    """Findings that only the user can settle. All of them are in `findings`."""

    def __init__(self, findings: Iterable[Finding]) -> None:
        self.findings = tuple(findings)
        super().__init__(self.findings)

    def __str__(self) -> str:
        lines = [f"{finding.message} [{finding.code}]" for finding in self.findings]
        if codes := [f.code for f in self.findings if FindingCode(f.code).can_accept]:
            lines.append(
                "If that is as it should be, give the reason in the spec, where the reviewer will "
                f"read it: `accept: {{{codes[0]}: REASON}}`."
            )
        return "\n".join(lines)


def with_accepted(findings: Iterable[Finding], accept: Mapping[str, str]) -> tuple[Finding, ...]:
    """The findings, with those that would block accepted where the spec gives a reason."""
    return tuple(
        each.changed(action=FindingAction.ACCEPTED, reason=accept[each.code])
        if each.blocks and each.code in accept
        else each
        for each in findings
    )


def stop_if_blocked(findings: Iterable[Finding], *stages: Stage) -> None:
    if blocking := [f for f in findings if f.blocks and FindingCode(f.code).stage in stages]:
        raise BlockedError(blocking)
