"""ASGI middleware, for FastAPI, Starlette, Django and the like."""

from collections.abc import Awaitable, Callable, MutableMapping
from contextlib import closing
from os import PathLike
from typing import Any, TypeAlias
from urllib.parse import quote

from anyio import to_thread

from bartizan.guard.gate import EXCLUDED, Decision, Gate
from bartizan.guard.policy import Policy
from bartizan.guard.request import BLOCK_SIZE, Body, Request

Scope: TypeAlias = MutableMapping[str, Any]
Message: TypeAlias = MutableMapping[str, Any]
Receive: TypeAlias = Callable[[], Awaitable[Message]]
Send: TypeAlias = Callable[[Message], Awaitable[None]]
App: TypeAlias = Callable[[Scope, Receive, Send], Awaitable[None]]

_POLICY_VIOLATION = 1008
_QUICK = 8 << 10  # a body that takes less time to inspect than to hand to a thread


class ClientLeftError(Exception):
    """The client left before its body was whole."""


def describe(scope: Scope) -> Request:
    target = scope.get("raw_path") or quote(scope["path"], errors="surrogatepass").encode()
    if query := scope.get("query_string"):
        target = b"%b?%b" % (target, query)
    peer = client[0] if (client := scope.get("client")) else ""
    return Request(scope.get("method", "GET"), target, scope["headers"], peer)


async def _hold(body: Body, receive: Receive) -> bool:
    """Take as much as the decision needs, and return whether the client has more."""
    while True:
        message = await receive()
        if message["type"] != "http.request":
            raise ClientLeftError
        piece, has_more = message.get("body", b""), message.get("more_body", False)
        if body.is_on_disk:
            await to_thread.run_sync(body.add, piece)
        else:
            body.add(piece)
        if body.is_cut or not has_more:
            return bool(has_more)


def _replaying(body: Body, has_more: bool, receive: Receive) -> Receive:
    """Give what was held back once, and then whatever the server has."""
    starts = iter(range(0, body.size or 1, BLOCK_SIZE))

    async def replay() -> Message:
        if (start := next(starts, None)) is None:
            return await receive()
        end = start + BLOCK_SIZE
        piece = (
            await to_thread.run_sync(body.read, start, end)
            if body.is_on_disk
            else body.read(start, end)
        )
        return {"type": "http.request", "body": piece, "more_body": has_more or end < body.size}

    return replay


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
        app.add_middleware(Guard, mode="monitor")
    """

    def __init__(
        self, app: App, config: str | PathLike[str] | None = None, **settings: Any
    ) -> None:
        self.app, self.gate = app, Gate(Policy.read(config, **settings))
        self.on_decision: Callable[[Decision], None] = lambda _: None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] not in ("http", "websocket"):
            return await self.app(scope, receive, send)
        request, is_http = describe(scope), scope["type"] == "http"
        with closing(Body(request, self.gate.policy)) as body:
            try:
                decision, receive = await decide(self.gate, request, body, receive, is_http)
            except ClientLeftError:
                return None
            self.on_decision(decision)
            if decision.outcome != "blocked":
                return await self.app(scope, receive, send)
        if is_http:
            return await respond(send, decision.status, *decision.reply())
        await receive()
        return await send({"type": "websocket.close", "code": _POLICY_VIOLATION})


async def decide(
    gate: Gate, request: Request, body: Body, receive: Receive, has_body: bool
) -> tuple[Decision, Receive]:
    """Return the decision, and the `receive` from which the application gets the whole body."""
    if gate.skips(request):
        return EXCLUDED, receive
    try:
        if has_body:
            receive = _replaying(body, await _hold(body, receive), receive)
    except OSError as error:
        return gate.fail(request, error, is_lost=True), receive
    if body.size > _QUICK or (body.size and request.codings()):
        return await to_thread.run_sync(gate.decide, request, body), receive
    return gate.decide(request, body), receive
