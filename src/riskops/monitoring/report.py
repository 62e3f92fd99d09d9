"""The checks as an Evidently report. It is given no rows, so it can embed none."""

from pathlib import Path
from typing import Any

import pandas as pd
from evidently import Report
from evidently.core.metric_types import SingleValue, SingleValueCalculation, SingleValueMetric
from evidently.tests import lt

from riskops.core.files import replacing
from riskops.monitoring.checks import Finding


class Check(SingleValueMetric):
    title: str
    size: float


class CheckCalculation(SingleValueCalculation[Check]):
    def calculate(self, context: Any, current_data: Any, reference_data: Any) -> SingleValue:
        return self.result(self.metric.size)

    def display_name(self) -> str:
        return self.metric.title


def write_report(findings: list[Finding], alerts: list[Finding], file: Path) -> None:
    checks: list[Any] = [
        Check(
            title=f"{finding.kind}: {finding.variable}",
            size=finding.size,
            tests=[lt(finding.limit, is_critical=finding in alerts)],
        )
        for finding in findings
    ]
    with replacing(file) as draft:
        Report(checks).run(pd.DataFrame({"run": [1]})).save_html(str(draft))
