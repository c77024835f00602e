"""The ASGI application of one worker process."""

import gc
import logging
import sys
from dataclasses import dataclass
from functools import cache

import msgspec
import prometheus_client
from prometheus_client.multiprocess import MultiProcessCollector

from bartizan.asgi import App, Guard, Receive, Scope, Send, respond
from bartizan.guard.clients import Proxies
from bartizan.guard.gate import Decision, Gate
from bartizan.guard.policy import Policy
from bartizan.serve.forward_auth import ForwardAuth, Proxy
from bartizan.serve.upstream import Upstream

_OBJECTS_BETWEEN_COLLECTIONS = 10_000  # more than the open requests hold, so that few survive one


@dataclass(frozen=True)
class Settings:
    policy: Policy
    upstream: str | None
    proxy: Proxy | None
    admin_port: int


def _send_alerts_to_stdout() -> None:
    """Alerts are the results, so all else goes to standard error."""
    for stream, takes_alerts in ((sys.stdout, True), (sys.stderr, False)):
        handler = logging.StreamHandler(stream)
        handler.addFilter(lambda record, wanted=takes_alerts: hasattr(record, "alert") == wanted)  # type: ignore[misc]
        logging.getLogger("bartizan").addHandler(handler)


class Worker:
    """Health and metrics have a port of their own, so no path of a client's leads there."""

    def __init__(self, settings: Settings) -> None:
        _send_alerts_to_stdout()
        requests = prometheus_client.Counter(
            "bartizan_requests", "Requests, by what became of them.", ("outcome", "attack")
        )
        self._counter, self._admin_port = cache(requests.labels), settings.admin_port
        self._upstream: Upstream | None = None
        self._app: App
        if settings.proxy:
            self._app = ForwardAuth(Gate(settings.policy), settings.proxy, self._count)
        else:
            self._upstream = Upstream(
                str(settings.upstream), Proxies(settings.policy.trusted_proxies)
            )
            self._app = guard = Guard(self._upstream, **msgspec.structs.asdict(settings.policy))
            guard.on_decision = self._count
        gc.freeze()  # or each full collection would walk all of Numba, and stall every request
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)

    def _count(self, decision: Decision) -> None:
        self._counter(decision.outcome, decision.attack).inc()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._live(receive, send)
        elif scope["server"][1] != self._admin_port:
            await self._app(scope, receive, send)
        elif scope["type"] == "http":
            await _report(scope["path"], send)

    async def _live(self, receive: Receive, send: Send) -> None:
        await receive()
        await send({"type": "lifespan.startup.complete"})
        await receive()
        if self._upstream:
            await self._upstream.close()
        await send({"type": "lifespan.shutdown.complete"})


async def _report(path: str, send: Send) -> None:
    if path == "/metrics":
        MultiProcessCollector(registry := prometheus_client.CollectorRegistry())  # type: ignore[no-untyped-call]
        content_type = prometheus_client.CONTENT_TYPE_LATEST
        await respond(
            send, 200, [("content-type", content_type)], prometheus_client.generate_latest(registry)
        )
    else:
        status, text = (
            (200, b"ok\n") if path == "/healthz" else (404, b"try /healthz or /metrics\n")
        )
        await respond(send, status, [("content-type", "text/plain")], text)
