"""What riskops notices about data or a design. Code reads `code`; only people read `message`."""

from enum import StrEnum, auto
from typing import NamedTuple, Self

from pydantic import computed_field

from riskops.core.arrays import Bools
from riskops.core.frozen import Frozen
from riskops.core.masking import masked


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


class FindingCode(StrEnum):
    """Codes are stored with versions and printed in JSON, so none is ever renamed."""

    # The source
    RECORDS_END_EARLY = auto()
    IDS_WRITTEN_DIFFERENTLY = auto()
    TABLE_UNLINKED = auto()
    COLUMN_ABSENT = auto()
    EVENT_WITHOUT_TIME = auto()
    BIRTH_MISSING = auto()
    BIRTH_AFTER_INDEX = auto()
    # Concepts and their values
    CONCEPT_UNMATCHED = auto()
    CODE_NOT_IN_VOCABULARY = auto()
    NO_COMMON_CODE = auto()
    IMPLAUSIBLE_VALUE = auto()
    RESULT_IN_WORDS = auto()
    # The design
    LIKELY_LEAK = auto()
    CASE_CONTROL = auto()
    INDEX_LOOKS_AHEAD = auto()
    INDEX_NOT_YET_KNOWN = auto()
    INCOMPLETE_FOLLOW_UP = auto()
    OUTCOME_AFTER_OBSERVATION = auto()
    # Training
    NO_SURVIVAL_LOSS = auto()
    ROWS_UNUSED = auto()
    TRIALS_FAILED = auto()
    RECALIBRATED = auto()
    GATE_DROPPED = auto()
    # Validation
    SITE_LEFT_OUT = auto()
    SITE_REWEIGHTED = auto()
    SITE_NOT_REWEIGHTED = auto()
    OVERLAPS_DEVELOPMENT = auto()
    BASELINE_EMPTY = auto()
    BASELINE_IS_POINTS = auto()
    NO_NON_EVENTS = auto()
    # Rows that are scored
    OUT_OF_RANGE = auto()
    UNSEEN_CATEGORY = auto()
    NEWLY_MISSING = auto()
    MOSTLY_MISSING = auto()
    UNCLASSIFIED = auto()
    """A warning of a version from riskops 0.1.0, which stored no codes."""


class Finding(Frozen):
    code: str
    """A `FindingCode`. Stored as text, so that a new code needs no new format."""
    action: FindingAction = FindingAction.NOTED
    count: int | None = None
    """How many rows or records it bears on. None where that is masked, or is no count."""
    message: str
    """The cause and the fix. It never holds a patient's value."""

    @classmethod
    def of(
        cls,
        code: FindingCode,
        message: str,
        count: int | None = None,
        action: FindingAction = FindingAction.NOTED,
    ) -> Self:
        return cls(code=code, action=action, count=count and masked(count), message=message)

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
