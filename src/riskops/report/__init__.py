"""Evidence in; one self-contained HTML file out."""

from riskops.report.page import render_report

__all__ = ["render_report"]
