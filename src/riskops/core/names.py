"""Matching names as people type them."""

import re


def name_key(name: str) -> str:
    """What two spellings of one name share: ` Heart Rate` and `heart_rate` have the same key."""
    return "_".join(name.split()).casefold()


def matches(pattern: str, name: str) -> bool:
    """Whether a name fits a pattern in which only `*` is special."""
    first, *rest = map(re.escape, name_key(pattern).split("*"))
    # Atomic groups keep the match linear however many stars there are.
    middle = "".join(f"(?>.*?{part})" for part in rest[:-1])
    last = f".*{rest[-1]}" if rest else ""
    return re.fullmatch(first + middle + last, name_key(name)) is not None
