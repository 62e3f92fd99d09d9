"""Evidence in; one self-contained HTML file out."""

from riskops.report.contents import CohortSummary, ReportContents
from riskops.report.page import render_report, save_report, stamped, with_version

__all__ = [
    "CohortSummary",
    "ReportContents",
    "render_report",
    "save_report",
    "stamped",
    "with_version",
]
