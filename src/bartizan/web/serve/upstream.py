"""An ASGI application that hands every request to one fixed server."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from functools import cached_property, partial
from typing import TypeAlias

import aiohttp
import h11
from yarl import URL

from bartizan.web.guard.asgi import EMPTY, Scope, Send, respond
from bartizan.web.guard.asgi_body import Message, Receive
from bartizan.web.policy.proxies import TrustedProxies
from bartizan.web.serve.connection import MAX_HEAD, WANTS_WEBSOCKET, without_framing
from bartizan.web.serve.forward_auth import FRAMING
from bartizan.web.serve.headers import Headers, end_to_end, for_upstream
from bartizan.web.serve.tunnel import tunnel

_Body: TypeAlias = bytes | AsyncIterator[bytes] | None

_LOG = logging.getLogger("bartizan.serve")
_CONNECT_SECONDS, _UNWATCHED_SECONDS = 10, 0.25
_MAX_RESPONSE_HEADERS = 4096
_WITHOUT_BODY = (204, 304)


def _as_text(value: bytes) -> str:
    """Decode a header for aiohttp, which sends UTF-8. Latin-1 keeps its letters, not its bytes."""
    try:
        return value.decode()
    except UnicodeDecodeError:
        return value.decode("latin-1")


class Upstream:
    """Hands requests to one server. It follows no redirect, and so connects to no other."""

    def __init__(self, url: str, proxies: TrustedProxies) -> None:
        self._origin, self.proxies = URL(url).origin(), proxies

    @cached_property
    def _client(self) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=1),  # less than servers allow
            cookie_jar=aiohttp.DummyCookieJar(),
            skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
            auto_decompress=False,
            timeout=aiohttp.ClientTimeout(sock_connect=_CONNECT_SECONDS),
            max_line_size=MAX_HEAD,
            max_field_size=MAX_HEAD,
            max_headers=_MAX_RESPONSE_HEADERS,
        )

    async def close(self) -> None:
        await self._client.close()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path, query = scope["raw_path"], scope["query_string"]
        if not path.startswith(b"/") and path != b"*":
            return await respond(send, 400, EMPTY, b"")
        if any(name == FRAMING for name, _ in scope["headers"]):
            _LOG.error("a forward-auth request needs `serve --proxy`, not `serve --upstream`")
            return await respond(send, 500, EMPTY, b"")
        target = b"%b?%b" % (path, query) if query else path
        headers = for_upstream(scope["headers"], scope["client"][0], self.proxies)
        try:
            if WANTS_WEBSOCKET in scope:
                return await tunnel(self._origin, target, headers, send)
            forward = partial(self._forward, scope, target, headers, send)
            return await _until_client_leaves(forward, await receive(), receive)
        except (aiohttp.ClientError, h11.ProtocolError, OSError) as error:
            kind = type(error).__name__  # its message would show the URL, secrets included
            _LOG.error("the upstream %s did not answer: %s", self._origin, kind)
            return await respond(send, 502, EMPTY, b"")

    async def _forward(
        self, scope: Scope, target: bytes, headers: Headers, send: Send, body: _Body
    ) -> None:
        # As a path, the target is sent just as it is, and cannot name another host.
        url = URL.build(
            scheme=self._origin.scheme,
            authority=self._origin.raw_authority,
            path=target.decode("latin-1"),
            encoded=True,
        )
        as_text = [(name.decode(), _as_text(value)) for name, value in headers]
        async with self._client.request(
            scope["method"], url, headers=as_text, data=body, allow_redirects=False
        ) as response:
            # A 304 states the length of a body that it does not have. HTTP/1.0 knows no chunks.
            is_unframed = response.status in _WITHOUT_BODY or scope["http_version"] == "1.0"
            await _relay(response, without_framing(send) if is_unframed else send)


async def _until_client_leaves(
    work: Callable[[_Body], Awaitable[None]], first: Message, receive: Receive
) -> None:
    """Run `work` on the request's body, and cancel it if the client disconnects.

    Watching for that costs a task, so it starts only after most requests would have ended.
    """
    loop, has_ended = asyncio.get_running_loop(), False
    watches: list[asyncio.Task[None]] = []

    async def watch() -> None:
        while (await receive())["type"] != "http.disconnect":
            pass
        if not has_ended:
            deadline.reschedule(0)

    def start_watching() -> None:
        watches.append(loop.create_task(watch()))

    async def rest(message: Message) -> AsyncIterator[bytes]:
        while message["type"] == "http.request":
            yield message.get("body", b"")
            if not message.get("more_body"):
                start_watching()
                return
            message = await receive()
        raise ConnectionResetError("the client left")  # so that the upstream sees an abort

    timer = None if first.get("more_body") else loop.call_later(_UNWATCHED_SECONDS, start_watching)
    try:
        with suppress(TimeoutError):
            async with asyncio.timeout(None) as deadline:
                await work((first.get("body") or None) if timer else rest(first))
    finally:
        has_ended = True
        for pending in filter(None, (timer, *watches)):
            pending.cancel()


async def _relay(response: aiohttp.ClientResponse, send: Send) -> None:
    headers = end_to_end(response.raw_headers)
    await send({"type": "http.response.start", "status": response.status, "headers": headers})
    if response.content.is_eof():
        return await send({"type": "http.response.body", "body": response.content.read_nowait()})
    try:
        async for piece in response.content.iter_any():
            await send({"type": "http.response.body", "body": piece, "more_body": True})
    except aiohttp.ClientError:  # an unfinished response makes the server close the connection
        return _LOG.error("the upstream broke off its response")
    return await send({"type": "http.response.body"})
