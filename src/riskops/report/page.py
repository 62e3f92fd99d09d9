"""Filling in the report."""

import re
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from riskops.cohort.attrition import AttritionStep
from riskops.core.durations import format_duration
from riskops.core.files import write_private
from riskops.core.masking import SMALLEST_COUNT, is_small, show_count
from riskops.core.settings import Settings
from riskops.evidence.labels import CAUTIONS, HEADLINE, LABELS, REPORTED
from riskops.report import charts, verdict
from riskops.report.contents import ReportContents
from riskops.spec.analyses import MAIN_OUTCOME

_UNITS = {"y": "year", "d": "day", "h": "hour", "min": "minute"}


def render_report(contents: ReportContents) -> str:
    page = _templates().get_template("report.html")
    evaluations = (contents.evidence, *contents.evidence.external.values())
    return page.render(
        vars(contents),
        headline=verdict.banner(contents),
        conclusions=list(verdict.conclusions(contents)),
        first_baseline=next(
            (name for evidence in evaluations for name in evidence.baselines), None
        ),
        created_at=datetime.now(UTC),
    )


def with_version(page: bytes, number: int, digest: str) -> bytes:
    """A sealed report with its version's number and digest, which it cannot itself hold."""
    row = f"<tr><th>Version's digest</th><td><code>{digest}</code></td></tr>"
    page = page.replace(b"</title>", f"/{number}</title>".encode(), 1)
    page = page.replace(b"</h1>", f"/{number}</h1>".encode(), 1)
    return page.replace(b"<!-- digest -->", row.encode(), 1)


def stamped(name: str) -> str:
    """A report's name with the time, so that it replaces no earlier one."""
    return f"{name}-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"


def save_report(name: str, page: bytes, settings: Settings) -> Path:
    """Save a copy to open in a browser."""
    file = settings.home / "reports" / f"{name}.html"
    file.parent.mkdir(parents=True, exist_ok=True)
    write_private(file, page)
    return file


@cache
def _templates() -> Environment:
    pages = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"count": show_count, "span": _span, "prose": _prose, "small": is_small}
    pages.filters["start_count"] = _start_count
    pages.filters["exclusion_reason"] = _exclusion_reason
    pages.globals |= {
        "charts": charts,
        "labels": LABELS,
        "reported": REPORTED,
        "key_metrics": HEADLINE,
    }
    pages.globals |= {"smallest": SMALLEST_COUNT, "main_outcome": MAIN_OUTCOME}
    pages.globals["cautions_for"] = CAUTIONS
    return pages


def _span(window: timedelta) -> str:
    number, unit = re.split(r"(?<=\d)(?=[a-z])", format_duration(window))
    return f"{number} {_UNITS[unit]}{'s' * (number != '1')}"


def _start_count(steps: tuple[AttritionStep, ...]) -> str:
    """Rounded, if the other counts would give away what the masked steps removed."""
    start, end = steps[0].remaining, steps[-1].remaining
    if start is None or end is None:
        return show_count(start)
    hidden = start - end - sum(step.removed or 0 for step in steps)
    return f"About {max(round(start, -2), 100):,}" if is_small(hidden) else show_count(start)


def _exclusion_reason(step: AttritionStep) -> str:
    """An attrition step, in words that follow the number of rows that it removed."""
    if step.criterion is None:
        return f"left out: {step.name}"
    return f"{'excluded' if step.code == 'exclude' else 'did not meet'}: {step.criterion}"


def _prose(text: str) -> Markup:
    """A message, escaped, with what stands between backticks set as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))
