"""Comparing clinical codes with patterns."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from riskops.core.names import matches

_BARE_ICD = re.compile(r"(?:.*/)?[a-z]\d\w\.[\w*]*|e?\d{3}\.[\d*]*")


def code_key(code: str) -> str:
    """What two spellings of a code share. An ICD code is the same with or without its dot."""
    key = code.strip().casefold()
    if "." in key and ("icd" in key or _BARE_ICD.fullmatch(key)):
        return key.replace(".", "")
    return key


class Matcher:
    """Finds the labels whose patterns fit any of a code's names."""

    def __init__(self, patterns: Mapping[str, Iterable[str]]) -> None:
        self._exact: dict[str, set[str]] = defaultdict(set)
        self._prefixes: dict[str, set[str]] = defaultdict(set)
        self._others = []
        for label, each in patterns.items():
            for pattern in map(code_key, each):
                if "*" in pattern[:-1]:
                    self._others.append((pattern, label))
                elif pattern.endswith("*"):
                    self._prefixes[pattern[:-1]].add(label)
                else:
                    self._exact[pattern].add(label)
        self._lengths = set(map(len, self._prefixes))

    def labels(self, names: Iterable[str]) -> set[str]:
        found: set[str] = set()
        for key in map(code_key, names):
            found.update(self._exact.get(key, ()))
            for length in self._lengths:
                found.update(self._prefixes.get(key[:length], ()))
            found.update(label for pattern, label in self._others if matches(pattern, key))
        return found
