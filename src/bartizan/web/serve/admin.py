"""The metrics of all workers, and the health check."""

from functools import cache

import prometheus_client
from prometheus_client.multiprocess import MultiProcessCollector

from bartizan.web.guard.asgi import Send, respond
from bartizan.web.guard.firewall import Decision

_DROPPED = "bartizan_alerts_dropped_total"
_TEXT = [("content-type", "text/plain")]


class AdminEndpoints:
    """Serves /healthz and /metrics. It counts for one worker, and reports on all workers."""

    def __init__(self) -> None:
        requests = prometheus_client.Counter(
            "bartizan_requests", "Requests, by what became of them.", ("outcome", "attack")
        )
        self._requests = cache(requests.labels)
        self.dropped_alerts = prometheus_client.Counter(
            _DROPPED, "Alerts that were lost, since standard output did not take them."
        )
        self._all = prometheus_client.CollectorRegistry()
        MultiProcessCollector(self._all)  # type: ignore[no-untyped-call]

    def count(self, decision: Decision) -> None:
        self._requests(decision.outcome, decision.attack).inc()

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
