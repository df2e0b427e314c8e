"""A replica's Prometheus metrics."""

from collections.abc import Sequence
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Info

_SECONDS = (0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)


class Meters:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ours: dict[str, Any] = {"namespace": "prag", "registry": self.registry}
        self.model = Info("model", "The version that answers", **ours)
        self.waiting = Gauge("waiting", "Requests at a deployment", ["deployment"], **ours)
        self._requests = Counter("requests", "Requests", ["route", "status"], **ours)
        self._seconds = Histogram("request_seconds", "Latency", ["route"], buckets=_SECONDS, **ours)
        self._kinds = Counter("explanations", "Explanations", ["kind", "reason"], **ours)
        self._late = Counter("missed_deadlines", "Pairs that the reader was too late for", **ours)

    def request(self, route: str, status: int, seconds: float) -> None:
        self._requests.labels(route, status).inc()
        self._seconds.labels(route).observe(seconds)

    def explained(self, answers: Sequence[dict[str, Any]], late: int) -> None:
        self._late.inc(late)
        kinds = [(answer["kind"], answer["reason"] or "") for answer in answers]
        for kind in set(kinds):
            self._kinds.labels(*kind).inc(kinds.count(kind))
