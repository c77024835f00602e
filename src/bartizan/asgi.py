"""ASGI middleware, for FastAPI, Starlette, Django and the like."""

from collections.abc import Awaitable, Callable, MutableMapping
from contextlib import closing
from functools import partial
from os import PathLike
from typing import Any, Self, TypeAlias
from urllib.parse import quote

from anyio import CapacityLimiter, to_thread
from anyio.lowlevel import RunVar

from bartizan.guard.asgi_body import Message, Receive, hold, replaying
from bartizan.guard.body import Body, ClientLeftError
from bartizan.guard.gate import EXCLUDED, Decision, Gate
from bartizan.guard.policy import Policy
from bartizan.guard.request import Request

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


class Guard:
    """Refuse attacks before `app` sees them. It receives all other requests unchanged.

    Args:
        config: A TOML file with the policy.
        settings: Any keys of the policy. They take the place of those in the file.

    Attributes:
        on_decision: Called with each `Decision`, for example to count them.

    Example:
        app.add_middleware(Guard.configured("policy.toml"))
    """

    def __init__(
        self, app: App, config: str | PathLike[str] | Gate | None = None, **settings: Any
    ) -> None:
        self.app = app
        self.gate = config if isinstance(config, Gate) else Gate(Policy.read(config, **settings))
        self.on_decision: Callable[[Decision], None] = lambda _: None

    @classmethod
    def configured(
        cls, config: str | PathLike[str] | None = None, **settings: Any
    ) -> Callable[[App], Self]:
        """Open the policy and model now, for `add_middleware`, so that a fault stops the start.

        FastAPI and Starlette make their middleware only once they serve.
        """
        return partial(cls, config=Gate(Policy.read(config, **settings)))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] not in ("http", "websocket"):
            return await self.app(scope, receive, send)
        request, gate, is_http = describe(scope), self.gate, scope["type"] == "http"
        with closing(Body(request, gate.policy)) as body:
            try:
                decision, receive = await decide(gate, request, body, scope, receive, is_http)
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
    gate: Gate, request: Request, body: Body, scope: Scope, receive: Receive, takes_body: bool
) -> tuple[Decision, Receive]:
    """Return the decision, and the `receive` from which the application gets the whole body."""
    if gate.skips(request):
        return EXCLUDED, receive
    if takes_body:
        # Since HTTP/2, a body needs no header.
        is_announced = request.announces_body or scope.get("http_version", "1") >= "2"
        try:
            has_more = await hold(body, receive, gate.policy.body_timeout, is_announced)
        except OSError as error:
            return gate.fail(request, error, is_lost=True), receive
        receive = replaying(body, has_more, receive)
    is_heavy = bool(body.size and (body.is_large or request.codings()))
    if body.fault or not (is_heavy or body.size > _QUICK):
        return gate.decide(request, body), receive
    return await to_thread.run_sync(gate.decide, request, body, limiter=_limiter(is_heavy)), receive
