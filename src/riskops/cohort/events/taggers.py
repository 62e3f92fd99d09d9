"""The two sets of events that a plan reads.

Anchor events place rows and outcomes. They are few, and are read first. The variables' events are
many, and only those that some row could see are kept.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from riskops.cohort.events.plan import COUNTS_EVENTS, DEATH, CodeSet, Measure, Tag
from riskops.cohort.events.tagger import Tagger
from riskops.spec.cohort import Index
from riskops.spec.data import Availability

TagColumn = tuple[Tag, str]
"""A tag, and a column of its events."""


def index_reads(index: Index, outcome: Tag) -> list[TagColumn]:
    reads = [(outcome, "time")] if index.every or index.cases else []
    if index.event:
        reads.append((index.event, "end_time" if index.at == "end" or index.every else "time"))
    return reads + ([(index.until.event, "end_time")] if index.until else [])


def anchor_tagger(
    concepts: Mapping[str, CodeSet], reads: Iterable[TagColumn], known: Availability | None
) -> Tagger:
    return Tagger(
        "anchor_events", concepts, _by_tag([(DEATH, "time"), *reads]), known
    ).with_values()


def variable_tagger(
    concepts: Mapping[str, CodeSet], measures: Sequence[Measure], known: Availability | None
) -> Tagger:
    anchors = [(m.since, "time") for m in measures if m.since]
    counted = [(m.tag, "record") for m in measures if m.aggregate in COUNTS_EVENTS]
    reads = _by_tag([*((m.tag, m.view.column) for m in measures), *anchors, *counted])
    lookback: dict[str, int] = defaultdict(int)
    for measure in measures:
        for name in measure.tag:
            lookback[name] = max(lookback[name], measure.lookback)
    # An anchor, and either side of `followed_by`, counts however long ago it was.
    unlimited = {name for tag, _ in anchors for name in tag}
    for name, concept in concepts.items():
        unlimited |= {name, *concept.followed_by.event} if concept.followed_by else set()
    limited = {name: span for name, span in lookback.items() if name not in unlimited}
    return Tagger("variable_events", concepts, reads, known, limited).with_values()


def _by_tag(reads: Iterable[TagColumn]) -> dict[Tag, set[str]]:
    parts: dict[Tag, set[str]] = defaultdict(set)
    for tag, part in reads:
        parts[tag].add(part)
    return dict(parts)
