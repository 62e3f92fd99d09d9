"""The rules of an episode, which is a row's id and index time: its outcome, and what is judged.

1. A correction sets aside the messages before it. A message that is sent again changes nothing.
2. The earliest event or competing event after the index time stands. Failing that, the patient was
   well until the latest time that anyone has vouched for.
3. Of a version's predictions, the last that was made before the outcome was known is judged.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from riskops.core.timestamps import DAY, FOREVER

_Said = tuple[str | None, int | None, int | None]


class OutcomeMessage(NamedTuple):
    episode: str | None
    """None if it came before its prediction."""
    index_time: int | None
    outcome: str | None
    time: int | None
    treated: int | None
    correction: int
    recorded_at: int


class EpisodeOutcome(NamedTuple):
    outcome: str | None = None
    time: int | None = None
    treated: int | None = None
    recorded_at: int | None = None


def named_episodes(episodes: Mapping[str, int | None], index_time: int | None) -> list[str]:
    """Those of one id's episodes, given with their index times, that a message could mean."""
    if index_time is None:
        return list(episodes)
    # A date with no time of day may have been placed at the end of that day.
    return [name for name, time in episodes.items() if time in (index_time, None)] or [
        name
        for name, time in episodes.items()
        if not index_time % DAY and time == index_time + DAY - 1
    ]


def episode_of(message: OutcomeMessage, episodes: Mapping[str, int | None]) -> str | None:
    """A message that waited, and names no index time, is for the id's first episode."""
    if message.episode:
        return message.episode
    found = named_episodes(episodes, message.index_time)
    return min(found, key=lambda name: episodes[name] or 0, default=None)


def standing_outcome(messages: Sequence[OutcomeMessage], start: int, window: int) -> EpisodeOutcome:
    """`messages` are one episode's, in order of arrival. Its window opens at `start`."""
    if len(messages) == 1:
        only = messages[0]
        return EpisodeOutcome(only.outcome, only.time, only.treated, only.recorded_at)
    live, treated = _in_force(messages)
    if not live:
        return EpisodeOutcome(treated=treated)

    def when(message: OutcomeMessage) -> int:
        return min(message.recorded_at, start + window) if message.time is None else message.time

    def is_after_index(message: OutcomeMessage) -> bool:
        """An event with only a date, on the index day, may be. It must not read as `none`."""
        return message.time is None or message.time > start or message.time == start - start % DAY

    events = [each for each in live if each.outcome != "none"]
    if later := list(filter(is_after_index, events)):
        # One that is certainly after the index time comes before one that may be.
        best = min(later, key=lambda m: (when(m) <= start, when(m), m.outcome != "event"))
    elif well := [each for each in live if each.outcome == "none"]:
        best = max(well, key=when)
    else:
        best = events[0]
    return EpisodeOutcome(best.outcome, best.time, treated, best.recorded_at)


def judged_position(
    predictions: Sequence[tuple[int, int | None]], messages: Sequence[OutcomeMessage], window: int
) -> int:
    """Which of an episode's predictions, each a time of logging and an index time, is judged.

    If the outcome was known before any of them, it is the first.
    """
    logged_at, index_time = predictions[0]
    start, known = logged_at if index_time is None else index_time, FOREVER
    for each in _in_force(messages)[0]:
        time = each.recorded_at if each.time is None else each.time
        if each.outcome == "none":
            known = min(known, each.recorded_at if time >= start + window else FOREVER)
        elif each.time is None or time >= start - start % DAY:
            # Without an index time, a prediction speaks from the moment that it is made.
            known = min(known, each.recorded_at, time if index_time is None else FOREVER)
    return max((i for i, (logged, _) in enumerate(predictions) if logged < known), default=0)


def _in_force(messages: Sequence[OutcomeMessage]) -> tuple[list[OutcomeMessage], int | None]:
    """The messages with an outcome that no correction has set aside, and `treated`."""
    live: list[OutcomeMessage] = []
    treated = None
    seen: dict[_Said, _Said | None] = {}  # Each with the correction that it first followed.
    last_correction: dict[bool, _Said] = {}  # Of the outcome, and of `treated` alone.
    for each in messages:
        said = (each.outcome, each.time, each.treated)
        if each.correction:
            if said == last_correction.get(bool(each.outcome)):
                continue
            last_correction[bool(each.outcome)] = said
            if each.outcome:
                # A replay passes through old corrections, so what followed each counts again.
                live, seen = [], {old: after for old, after in seen.items() if after != said}
        # `none` without a time speaks for the days until it was sent, so each one is news.
        elif said in seen:
            live += [each] * (said[:2] == ("none", None))
            continue
        seen.setdefault(said, last_correction.get(True))
        live += [each] * bool(each.outcome)
        treated = treated if each.treated is None else each.treated
    return live, treated
