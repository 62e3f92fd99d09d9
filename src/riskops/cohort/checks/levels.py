"""Checking a table's text against the words that the spec's expressions test it for."""

import re
import unicodedata
from collections.abc import Container, Iterator

import pyarrow as pa

from riskops.cohort.program import Program
from riskops.core.expressions import text_constants
from riskops.core.findings import Finding, FindingCode
from riskops.core.masking import show_shape

_SYNONYMS = dict.fromkeys(("died", "deceased", "expired", "death"), "dead")
_SYNONYMS |= dict.fromkeys(("y", "true"), "yes")
_UNKNOWN = re.compile(r"[?.-]+|#\w+[!?]|n/a|unk(nown)?|missing|not (known|recorded)|pending|lost.*")


def check_levels(
    values: pa.Table, program: Program, outcome: Container[str], keep: Container[str]
) -> Iterator[Finding]:
    """`outcome` has the variables that the outcome is worked out from."""
    for step in program.steps:
        loose = {key: text for text in text_constants(step.expression) if (key := _loosely(text))}
        for name in sorted(
            set(step.reads.values()).intersection(program.caseless if loose else ())
        ):
            tested = {
                text.lower(): text
                for other in program.steps
                if name in other.reads.values()
                for text in text_constants(other.expression)
            }
            cells = values[name].unique().drop_null().to_pylist()
            others = [cell for cell in cells if cell.lower() not in tested and cell not in keep]
            if near := next((cell for cell in others if _loosely(cell) in loose), None):
                yield _near(name, near, loose[_loosely(near)], step.name)
            if step.name not in outcome:
                continue
            if word := next((cell for cell in others if _UNKNOWN.fullmatch(cell.lower())), None):
                yield Finding.blocking(
                    FindingCode.UNKNOWN_OUTCOME_WORD,
                    f"`{name}` has values of the form `{show_shape(word)}` that seem to mean "
                    "unknown, and the outcome would read them as known. List them under "
                    "`data.missing`, or under `data.keep` if that is right.",
                )
            last = values[name][-1].as_py()
            if last in others and values[name][:-1].index(last).as_py() < 0:
                whole = (text for key, text in tested.items() if key.startswith(last.lower()))
                yield from (_near(name, last, text, step.name) for text in whole)


def _near(name: str, cell: str, meant: str, expression: str) -> Finding:
    return Finding.blocking(
        FindingCode.NEAR_LEVEL,
        f"`{name}` has values of the form `{show_shape(cell)}` that seem to mean '{meant}', and "
        f"`{expression}` misses them. Correct them, name both, or list them under `data.keep`.",
    )


def _loosely(text: str) -> str:
    key = "".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".,;").strip("'\"")
    return _SYNONYMS.get(key, key)
