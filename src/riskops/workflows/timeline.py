"""`plan --patient`: one patient's events, and the values drawn from them."""

from riskops.cohort.events.timeline import Timeline, build_timeline
from riskops.core.settings import Settings
from riskops.workflows.check import DataLocation, SpecLike, check


def timeline(
    spec: SpecLike, patient: str, data: DataLocation = None, *, settings: Settings | None = None
) -> Timeline:
    return build_timeline(check(spec, data), patient, Settings.resolve(settings))
