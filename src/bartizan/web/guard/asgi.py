"""Put a `Firewall` in front of an ASGI application."""

from collections.abc import Awaitable, Callable, MutableMapping
from contextlib import closing
from typing import Any, TypeAlias
from urllib.parse import quote

from anyio import CapacityLimiter, to_thread
from anyio.lowlevel import RunVar

from bartizan.web.guard.asgi_body import Message, Receive, hold, replaying
from bartizan.web.guard.body import Body, ClientLeftError
from bartizan.web.guard.firewall import EXCLUDED, Decision, Firewall
from bartizan.web.guard.request import Request

Scope: TypeAlias = MutableMapping[str, Any]
Send: TypeAlias = Callable[[Message], Awaitable[None]]
App: TypeAlias = Callable[[Scope, Receive, Send], Awaitable[None]]

_POLICY_VIOLATION = 1008
_QUICK = 8 << 10  # a body that takes less time to inspect than to hand to a thread
# Threads for larger bodies, which bound the memory that inspection takes. Large and compressed
# bodies have their own, so that no other body waits behind them.
_THREADS = 2
_LIMITERS = {is_heavy: RunVar[CapacityLimiter](f"heavy={is_heavy}") for is_heavy in (False, True)}


def describe(scope: Scope) -> Request:
    target = scope.get("raw_path") or quote(scope["path"], errors="surrogatepass").encode()
    if query := scope.get("query_string"):
        target = b"%b?%b" % (target, query)
    peer = client[0] if (client := scope.get("client")) else ""
    return Request(scope.get("method", "GET"), target, scope["headers"], peer)


async def respond(send: Send, status: int, headers: list[tuple[str, str]], body: bytes) -> None:
    encoded = [(name.encode(), value.encode()) for name, value in headers]
    await send({"type": "http.response.start", "status": status, "headers": encoded})
    await send({"type": "http.response.body", "body": body})


class Middleware:
    """Asks `firewall` about each request, and either refuses it or hands it to `app` unchanged."""

    def __init__(
        self, app: App, firewall: Firewall, on_decision: Callable[[Decision], None] = lambda _: None
    ) -> None:
        self.app, self.firewall, self.on_decision = app, firewall, on_decision

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] not in ("http", "websocket"):
            return await self.app(scope, receive, send)
        request, firewall, is_http = describe(scope), self.firewall, scope["type"] == "http"
        with closing(Body(request, firewall.policy)) as body:
            try:
                decision, receive = await decide(firewall, request, body, scope, receive, is_http)
            except ClientLeftError:
                return None
            self.on_decision(decision)
            if decision.outcome != "blocked":
                return await self.app(scope, receive, send)
        if is_http:
            return await respond(send, decision.status, *decision.reply())
        await receive()
        return await send({"type": "websocket.close", "code": _POLICY_VIOLATION})


def _limiter(is_heavy: bool) -> CapacityLimiter:
    if (limiter := _LIMITERS[is_heavy].get(None)) is None:
        _LIMITERS[is_heavy].set(limiter := CapacityLimiter(_THREADS))
    return limiter


async def decide(
    firewall: Firewall,
    request: Request,
    body: Body,
    scope: Scope,
    receive: Receive,
    takes_body: bool,
) -> tuple[Decision, Receive]:
    """Return the decision, and the `receive` from which the application gets the whole body."""
    if firewall.skips(request):
        return EXCLUDED, receive
    if takes_body:
        # Since HTTP/2, a body needs no header.
        is_announced = request.announces_body or scope.get("http_version", "1") >= "2"
        try:
            has_more = await hold(body, receive, firewall.policy.body_timeout, is_announced)
        except OSError as error:
            return firewall.fail(request, error, is_lost=True), receive
        receive = replaying(body, has_more, receive)
    is_heavy = bool(body.size and (body.is_large or request.codings()))
    if body.fault or not (is_heavy or body.size > _QUICK):
        return firewall.decide(request, body), receive
    return await to_thread.run_sync(
        firewall.decide, request, body, limiter=_limiter(is_heavy)
    ), receive
