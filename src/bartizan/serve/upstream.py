"""An ASGI application that hands every request to one fixed server."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import suppress
from functools import cached_property, partial
from typing import TypeAlias

import aiohttp
from yarl import URL

from bartizan.asgi import Message, Receive, Scope, Send, respond
from bartizan.guard.clients import Proxies
from bartizan.serve.forward_auth import FRAMING
from bartizan.serve.websockets import relay_websocket

_Body: TypeAlias = bytes | AsyncIterator[bytes] | None

_LOG = logging.getLogger("bartizan.serve")
_HOP_BY_HOP = frozenset(
    b"connection expect keep-alive proxy-authenticate proxy-authorization proxy-connection te "
    b"trailer transfer-encoding upgrade".split()
)
_CLAIMS = (b"x-forwarded-", b"forwarded", b"x-real-ip")
_CONNECT_SECONDS, _UNWATCHED_SECONDS = 10, 0.25
_MAX_HEADER = 64 << 10
_EMPTY = [("content-length", "0")]


def _end_to_end(headers: Iterable[tuple[bytes, bytes]]) -> list[tuple[bytes, bytes]]:
    """Headers that Connection merely names stay, since the guard has read the body by them."""
    return [(name, value) for name, value in headers if name.lower() not in _HOP_BY_HOP]


def _as_text(value: bytes) -> str:
    """The client library sends only UTF-8, so Latin-1 keeps its letters but not its bytes."""
    try:
        return value.decode()
    except UnicodeDecodeError:
        return value.decode("latin-1")


class Upstream:
    def __init__(self, url: str, proxies: Proxies) -> None:
        self._origin, self._proxies = str(URL(url).origin()), proxies

    @cached_property
    def _client(self) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=1),  # under servers' own
            cookie_jar=aiohttp.DummyCookieJar(),
            skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
            auto_decompress=False,
            timeout=aiohttp.ClientTimeout(sock_connect=_CONNECT_SECONDS),
            max_line_size=_MAX_HEADER,
            max_field_size=_MAX_HEADER,
        )

    async def close(self) -> None:
        await self._client.close()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path, query = scope["raw_path"].decode("latin-1"), scope["query_string"].decode("latin-1")
        if not path.startswith("/"):  # anything else could name another host
            return await respond(send, 400, _EMPTY, b"")
        if any(name == FRAMING for name, _ in scope["headers"]):
            _LOG.error("a proxy asks for a verdict, which takes `serve --proxy`, not `--upstream`")
            return await respond(send, 500, _EMPTY, b"")
        url = URL(self._origin + path + "?" * bool(query) + query, encoded=True)
        if scope["type"] == "websocket":
            return await relay_websocket(
                self._client, url, self._headers(scope), scope, receive, send
            )
        first = await receive()
        # A server may drop the body of a request that asks for an upgrade. The upstream would then
        # take the start of the next request for it.
        if not first.get("more_body") and _stated_length(scope) > len(first.get("body", b"")):
            return await respond(send, 400, _EMPTY, b"")
        return await _until_client_leaves(partial(self._pass_on, scope, url, send), first, receive)

    async def _pass_on(self, scope: Scope, url: URL, send: Send, body: _Body) -> None:
        try:
            response = await self._client.request(
                scope["method"], url, headers=self._headers(scope), data=body, allow_redirects=False
            )
        except (aiohttp.ClientError, OSError) as error:
            kind = type(error).__name__  # its text has the URL, unmasked
            _LOG.error("the upstream %s did not answer: %s", self._origin, kind)
            return await respond(send, 502, _EMPTY, b"")
        async with response:
            return await _relay(response, send)

    def _headers(self, scope: Scope) -> list[tuple[str, str]]:
        headers, peer = _end_to_end(scope["headers"]), scope["client"][0]
        if not self._proxies.trusts(peer):
            headers = [
                (name, value)
                for name, value in headers
                if not name.replace(b"_", b"-").startswith(_CLAIMS)
            ]
        hops = [*(value for name, value in headers if name == b"x-forwarded-for"), peer.encode()]
        headers = [header for header in headers if header[0] != b"x-forwarded-for"]
        headers.append((b"x-forwarded-for", b", ".join(hops)))
        return [(name.decode(), _as_text(value)) for name, value in headers]


def _stated_length(scope: Scope) -> int:
    lengths = (int(value) for name, value in scope["headers"] if name == b"content-length")
    return next(lengths, 0)


async def _until_client_leaves(
    work: Callable[[_Body], Awaitable[None]], first: Message, receive: Receive
) -> None:
    """Run `work` on the request's body. Most requests end before there is any need to watch."""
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
        raise ConnectionResetError("the client left")  # or a cut body would pass for a whole one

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
    headers = _end_to_end(response.raw_headers)
    await send({"type": "http.response.start", "status": response.status, "headers": headers})
    if response.content.is_eof():
        return await send({"type": "http.response.body", "body": response.content.read_nowait()})
    try:
        async for piece in response.content.iter_any():
            await send({"type": "http.response.body", "body": piece, "more_body": True})
    except aiohttp.ClientError:  # an unfinished response makes the server close the connection
        return _LOG.error("the upstream broke off its response")
    return await send({"type": "http.response.body"})
