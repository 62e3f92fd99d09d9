"""Filling in the report."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from riskops.core.masking import show_count
from riskops.evidence.evidence import Evidence
from riskops.evidence.gates import GateResult
from riskops.evidence.record import Record
from riskops.evidence.wording import LABELS, show_estimate
from riskops.spec import Spec


def render_report(spec: Spec, evidence: Evidence, gates: list[GateResult], record: Record) -> str:
    pages = Environment(
        loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined
    )
    pages.filters |= {"count": show_count, "estimate": show_estimate}
    page = pages.get_template("report.html")
    return page.render(spec=spec, evidence=evidence, gates=gates, record=record, labels=LABELS)
