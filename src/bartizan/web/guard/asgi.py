"""Put a `Firewall` in front of an ASGI application."""

from collections.abc import Awaitable, Callable, MutableMapping
from contextlib import closing
from typing import Any, TypeAlias
from urllib.parse import quote

from anyio import CapacityLimiter, to_thread
from anyio.lowlevel import RunVar

from bartizan.web.guard.asgi_body import Message, Receive, buffer_body, replay_body
from bartizan.web.guard.body import Body, ClientLeftError
from bartizan.web.guard.decision import Decision
from bartizan.web.guard.firewall import Firewall
from bartizan.web.guard.request import Request

Scope: TypeAlias = MutableMapping[str, Any]
Send: TypeAlias = Callable[[Message], Awaitable[None]]
App: TypeAlias = Callable[[Scope, Receive, Send], Awaitable[None]]

EMPTY = [("content-length", "0")]  # the headers of a response with no body
_POLICY_VIOLATION = 1008  # WebSocket's close code
_DENIAL = "websocket.http.response"  # the ASGI extension for answering a handshake with a page
_MAX_INLINE = 8 << 10  # up to this size, inspecting a body is quicker than handing it to a thread
# Larger bodies are inspected on a few threads, whose number bounds the memory in use. Very large
# and compressed bodies ("heavy" ones) get threads of their own, so that they delay no others.
_THREADS = 2
_LIMITERS = {is_heavy: RunVar[CapacityLimiter](f"heavy={is_heavy}") for is_heavy in (False, True)}


def describe(scope: Scope) -> Request:
    """The `Request` for an ASGI scope."""
    target = scope.get("raw_path") or quote(scope["path"], errors="surrogatepass").encode()
    if query := scope.get("query_string"):
        target = b"%b?%b" % (target, query)
    peer = client[0] if (client := scope.get("client")) else ""
    return Request(scope.get("method", "GET"), target, scope["headers"], peer)


async def respond(
    send: Send,
    status: int,
    headers: list[tuple[str, str]],
    body: bytes,
    kind: str = "http.response",
) -> None:
    encoded = [(name.encode(), value.encode()) for name, value in headers]
    await send({"type": f"{kind}.start", "status": status, "headers": encoded})
    await send({"type": f"{kind}.body", "body": body})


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
        with closing(Body(request, firewall.policy_for(request))) as body:
            try:
                decision, receive = await decide(firewall, request, body, scope, receive, is_http)
            except ClientLeftError:
                return None
            self.on_decision(decision)
            if decision.outcome != "blocked":
                return await self.app(scope, receive, send)
        if is_http:
            return await respond(send, decision.status, *decision.reply(request))
        await receive()
        if _DENIAL in (scope.get("extensions") or ()):
            return await respond(send, decision.status, *decision.reply(request), _DENIAL)
        closure = {"type": "websocket.close", "code": _POLICY_VIOLATION}
        return await send(closure | {"reason": decision.alert_id})


def _limiter(is_heavy: bool) -> CapacityLimiter:
    if (limiter := _LIMITERS[is_heavy].get(None)) is None:
        _LIMITERS[is_heavy].set(limiter := CapacityLimiter(_THREADS))
    return limiter


async def decide(
    firewall: Firewall, request: Request, body: Body, scope: Scope, receive: Receive, has_body: bool
) -> tuple[Decision, Receive]:
    """Buffer the body, unless `has_body` is false, and ask the firewall about the request.

    Return the decision, and a `receive` from which the application gets the whole body.
    """
    if decision := firewall.screen(request):
        return decision, receive
    if has_body:
        # From HTTP/2 on, a request may have a body that no header announces.
        is_announced = request.announces_body or scope.get("http_version", "1") >= "2"
        try:
            has_more = await buffer_body(body, receive, body.policy.body_timeout, is_announced)
        except OSError as error:
            return firewall.fail(request, error, is_lost=True), receive
        receive = replay_body(body, has_more, receive)
    is_heavy = bool(body.size and (body.is_large or request.codings()))
    if body.fault or not (is_heavy or body.size > _MAX_INLINE):
        return firewall.decide(request, body), receive
    limiter = _limiter(is_heavy)
    return await to_thread.run_sync(firewall.decide, request, body, limiter=limiter), receive
