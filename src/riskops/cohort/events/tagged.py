"""A source's events, under the tags that they belong to."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from riskops.cohort.events.plan import Tag
from riskops.cohort.events.tagger import Tagger
from riskops.sources.events import EventSource

RESULTS = {"value", "text", "abnormal"}
"""The parts of an event that a stay gives only when it ends."""


@dataclass(frozen=True)
class TaggedEvents:
    """A source's tagged events, as the relation `sql`."""

    source: EventSource
    tagger: Tagger
    numbers: Mapping[Tag, int]
    is_near_index_times: bool
    """Whether events that no index time could see were left out."""
    sql: str = ""
    codes: dict[Tag, list[int]] = field(default_factory=lambda: defaultdict(list))
    """Each tag's entries in the source's dictionary."""
    shares_records: bool = False
    """Whether one record stands under two codes of a tag, as a diagnosis mapped twice does."""

    def is_added_to(self, tag: Tag) -> bool:
        """Whether some of its events may come by `followed_by`."""
        return any(self.codes[("", name)] for name in tag)

    def counting(self, statistic: str) -> str:
        """A statistic's SQL, so that such a record counts once."""
        if statistic != "(count(*))::DOUBLE" or not self.shares_records:
            return statistic
        return "(count(DISTINCT record) + count(*) FILTER (record IS NULL))::DOUBLE"

    def of(self, tag: Tag) -> str:
        return f"(FROM {self.sql} WHERE tag = {self.numbers[tag]})"
