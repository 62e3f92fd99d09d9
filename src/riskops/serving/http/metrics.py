"""Prometheus metrics, summed over the workers. No label holds anything that a caller wrote."""

import os
from collections.abc import Iterator, Mapping
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest, multiprocess
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

_REGISTRY = CollectorRegistry()
_SECONDS = Histogram(
    "riskops_request_seconds",
    "Time taken to answer a request.",
    ("model", "route", "status"),
    buckets=(0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30),
    registry=_REGISTRY,
)
_PREDICTIONS = Counter(
    "riskops_predictions", "Predictions given.", ("model", "version"), registry=_REGISTRY
)

request_seconds = cache(_SECONDS.labels)
predictions = cache(_PREDICTIONS.labels)


class _HealthCollector(Collector):
    def __init__(self, versions: Mapping[str, int], problems: int) -> None:
        self._versions, self._problems = versions, problems

    def collect(self) -> Iterator[GaugeMetricFamily]:
        served = GaugeMetricFamily("riskops_served_version", "The champion.", labels=["model"])
        for name, number in self._versions.items():
            served.add_metric([name], number)
        yield served
        yield GaugeMetricFamily("riskops_serving_problems", "See /health.", self._problems)


def exposition(versions: Mapping[str, int], problems: int) -> bytes:
    registry = CollectorRegistry()
    registry.register(_HealthCollector(versions, problems))
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    else:
        registry.register(_REGISTRY)
    return generate_latest(registry)
