"""The two sets of events that a definition reads.

Landmarks place rows and outcomes. They are few, and are read first. The variables' events are many,
and only those that some row could see are kept.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from riskops.cohort.records.aggregates import Measure
from riskops.cohort.records.codes import CodeSet
from riskops.cohort.records.index import DEATH
from riskops.cohort.records.tagging import Tag, Tagger
from riskops.spec.cohort import Index
from riskops.spec.data import Known

LANDMARKS = "landmarks"

Read = tuple[Tag, str]
"""A tag, and a part of its events."""


def index_reads(index: Index, outcome: Tag) -> list[Read]:
    reads = [(outcome, "time")] if index.every or index.cases else []
    if index.event:
        reads.append((index.event, "finish" if index.at == "end" or index.every else "time"))
    return reads + ([(index.until.event, "finish")] if index.until else [])


def landmark_tagger(
    concepts: Mapping[str, CodeSet], reads: Iterable[Read], known: Known | None
) -> Tagger:
    return Tagger(LANDMARKS, concepts, _by_tag([(DEATH, "time"), *reads]), known).with_values()


def variable_tagger(
    concepts: Mapping[str, CodeSet], measures: Sequence[Measure], known: Known | None
) -> Tagger:
    anchors = [(m.since, "time") for m in measures if m.since]
    reads = _by_tag([*((m.tag, m.reach.part) for m in measures), *anchors])
    lookback: dict[str, int] = defaultdict(int)
    for measure in measures:
        for name in measure.tag:
            lookback[name] = max(lookback[name], measure.lookback)
    # An anchor, and either side of `followed_by`, counts however long ago it was.
    unlimited = {name for tag, _ in anchors for name in tag}
    for name, concept in concepts.items():
        unlimited |= {name, *concept.followed_by.event} if concept.followed_by else set()
    limited = {name: span for name, span in lookback.items() if name not in unlimited}
    return Tagger("tagged", concepts, reads, known, limited).with_values()


def _by_tag(reads: Iterable[Read]) -> dict[Tag, set[str]]:
    parts: dict[Tag, set[str]] = defaultdict(set)
    for tag, part in reads:
        parts[tag].add(part)
    return dict(parts)
