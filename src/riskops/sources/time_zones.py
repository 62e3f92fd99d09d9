"""The one rule for times: with `data.time_zone` all become local, and without it none may mix."""

from collections.abc import Iterator, Mapping

from riskops.core.findings import Finding, FindingCode
from riskops.core.timestamps import TimeRule

TimeForms = Mapping[str, set[bool]]
"""For each column of times that is read, whether its cells have an offset."""


def time_rule(forms: TimeForms, zone: str | None) -> TimeRule:
    if zone is None and set().union(*forms.values()) == {True}:
        return TimeRule(zone="UTC", offsets_only=True)
    return TimeRule(zone=zone)


def check_time_zones(forms: TimeForms, rule: TimeRule) -> Iterator[Finding]:
    """`rule` is the source's own in training, and the version's when it scores."""
    zoned, plain = ([name for name, f in forms.items() if form in f] for form in (True, False))
    if (zoned and rule.zone is None) or (plain and rule.offsets_only):
        yield Finding.blocking(
            FindingCode.MIXED_TIME_ZONES,
            f"Times in {_some(zoned)} have an offset, and those in {_some(plain)} have none, so "
            "they cannot be put in order. Set `data.time_zone` to the zone of the latter, such as "
            "America/New_York; for a version that exists, run `riskops zone MODEL ZONE`.",
        )


def _some(names: list[str]) -> str:
    return " and ".join(names[:2]) or "the training data"
