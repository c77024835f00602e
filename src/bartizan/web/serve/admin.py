"""The metrics of all workers, and the health check."""

from collections.abc import Callable, Iterator
from functools import cache

import prometheus_client
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector

from bartizan.web.guard.asgi import Send, respond
from bartizan.web.guard.decision import Decision
from bartizan.web.guard.firewall import Firewall
from bartizan.web.serve.shared_folder import SharedFolder

_DROPPED = "bartizan_alerts_dropped_total"
_SECONDS = (0.0001, 0.00025, 0.001, 0.005, 0.025, 0.1, 0.5, 2.5)
_TEXT = [("content-type", "text/plain")]


class AdminEndpoints:
    """Serves /healthz and /metrics. It counts for one worker, and reports on all workers."""

    def __init__(self, folder: SharedFolder, firewall: Callable[[], Firewall]) -> None:
        self._folder, self._firewall = folder, firewall
        requests = prometheus_client.Counter(
            "bartizan_requests", "Requests, by what became of them.", ("outcome", "attack")
        )
        self._requests = cache(requests.labels)
        self._inspection = prometheus_client.Histogram(
            "bartizan_inspection_seconds", "Time spent inspecting a request.", buckets=_SECONDS
        )
        self.dropped_alerts = prometheus_client.Counter(
            _DROPPED, "Alerts that were lost, since standard output did not take them."
        )
        self._all = prometheus_client.CollectorRegistry()
        MultiProcessCollector(self._all)  # type: ignore[no-untyped-call]
        self._all.register(self)

    def count(self, decision: Decision) -> None:
        self._requests(decision.outcome, decision.attack).inc()
        if decision.seconds:
            self._inspection.observe(decision.seconds)

    def collect(self) -> Iterator[Metric]:
        """The metrics that are the same for every worker."""
        outcomes = self._folder.reloads()
        reloads = CounterMetricFamily(
            "bartizan_reloads", "Reloads of the policy and model.", labels=["outcome"]
        )
        for outcome in ("applied", "refused"):
            reloads.add_metric([outcome], outcomes.count(outcome))
        yield reloads
        bans = self._firewall().bans
        yield GaugeMetricFamily(
            "bartizan_bans", "Addresses and networks on the ban list.", bans.size if bans else 0
        )

    def _health(self) -> bytes:
        """The body of /healthz. Dropped alerts do not fail it, since a restart would not help."""
        if dropped := self._all.get_sample_value(_DROPPED):
            return b"ok, but %d alerts were dropped: standard output did not take them\n" % dropped
        return b"ok\n"

    async def report(self, path: str, send: Send) -> None:
        if path == "/metrics":
            headers = [("content-type", prometheus_client.CONTENT_TYPE_LATEST)]
            await respond(send, 200, headers, prometheus_client.generate_latest(self._all))
        elif path == "/healthz":
            await respond(send, 200, _TEXT, self._health())
        else:
            await respond(send, 404, _TEXT, b"try /healthz or /metrics\n")
