"""Evidence in; one self-contained HTML file out."""

from riskops.report.contents import CohortSummary, Contents
from riskops.report.page import keep_report, render_report

__all__ = ["CohortSummary", "Contents", "keep_report", "render_report"]
