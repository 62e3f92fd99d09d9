"""Errors that users can act on. Each names the place, the cause and, where known, the fix."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches


class RiskopsError(Exception):
    """The base of every error that riskops raises on purpose."""


class DataError(RiskopsError):
    """The data cannot be read, or cannot support what was asked of it."""


class SourceError(DataError):
    """The source as a whole is at fault: it is down, has lost a table or has gone stale."""


class TooLargeError(DataError):
    """The input is past a stated limit."""


class RefusedError(RiskopsError):
    """A rule of the registry forbids the action."""


@dataclass(frozen=True)
class Problem:
    """One mistake in a YAML file."""

    message: str
    key: str = ""
    file: str = ""
    line: int = 0

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        return ": ".join(part for part in (place, self.key, self.message) if part)


class SpecError(RiskopsError):
    """A spec, or another YAML file, holds mistakes. All that were found are listed."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = sorted(dict.fromkeys(problems), key=lambda p: (p.file, p.line))
        super().__init__(self.problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence, with a leading space, that offers the nearest known name; or nothing."""
    spellings = {candidate.casefold(): candidate for candidate in known}
    nearest = get_close_matches(name.casefold()[:200], spellings, n=1)
    return f" Did you mean `{spellings[nearest[0]]}`?" if nearest else ""
