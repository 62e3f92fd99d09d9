from datetime import timedelta

import pytest

from riskops.core.durations import format_duration, parse_duration


@pytest.mark.parametrize(
    ("text", "hours"), [("90min", 1.5), ("24 h", 24), ("2w", 336), ("1y", 8766), ("0.5d", 12)]
)
def test_reads_and_writes(text, hours):
    span = parse_duration(text)
    assert span == timedelta(hours=hours)
    assert parse_duration(format_duration(span)) == span


@pytest.mark.parametrize("text", ["30", "6m", "-1d", "1e3d", "999y"])
def test_refuses(text):
    with pytest.raises(ValueError, match=text):
        parse_duration(text)
