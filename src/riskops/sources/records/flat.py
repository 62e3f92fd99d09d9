"""Records that are one long table of events already."""

from collections.abc import Sequence
from datetime import date

from riskops.core.errors import DataError
from riskops.sources.records.base import Code, Records, among
from riskops.sources.records.clock import DAY
from riskops.spec.data import EventsData, MedsData

_MOST_LISTED = 2000


class FlatRecords(Records):
    """`relation` holds the events, with a column `code`."""

    relation: str
    data: MedsData | EventsData

    @property
    def last_day(self) -> date | None:
        days = (self.data.as_of, self.data.observed_until)
        return min((day for day in days if isinstance(day, date)), default=None)

    def events(self, codes: Sequence[Code], needs: set[str]) -> str:
        wanted = {code.key[0] for code in codes}
        test = among("code", wanted) if len(wanted) <= _MOST_LISTED else "true"
        query = f"SELECT * FROM {self.relation} WHERE {test}"
        if "visit_end" not in needs:
            return query
        visits = [code.key[0] for code in self.codes if code.domain == "visit"]
        if not visits or "finish" not in self.columns:
            raise DataError(
                "`known: visit_end` needs visits that have an end, and these records have none. "
                "Use `day_end` or a delay."
            )
        return f"""SELECT e.*, (
            SELECT max(v.finish) FROM {self.relation} v WHERE {among("v.code", visits)}
            AND v.subject = e.subject AND e.time BETWEEN v.time AND v.finish) AS visit_end
        FROM ({query}) e"""

    def _periods(self, spans: str) -> str:
        """The periods, from a relation of each `subject`'s `earliest` and `latest` event."""
        if self.data.observed_until == "last_event":
            return f"(SELECT subject, earliest AS opened, latest AS closed FROM {spans})"
        return f"(SELECT subject, earliest AS opened, {self.cut} AS closed FROM {spans})"

    def _note_latest(self, latest: int | None) -> None:
        """Check `observed_until` against the time of the last event of all."""
        if self.data.observed_until == "last_event":
            return
        self.common_end = self.cut
        if latest is not None and latest < self.cut - 31 * DAY:
            self.warnings += (
                f"The records stop more than a month before `observed_until` ({self.last_day}), "
                "so patients count as well for a time of which nothing is known.",
            )
