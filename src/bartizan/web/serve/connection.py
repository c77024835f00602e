"""Extend Uvicorn's HTTP/1.1 connection with what a proxy needs.

That is limits on requests that never arrive whole, and ways to pass on traffic that ASGI cannot
express. All use of Uvicorn's internals is in this file, so pyproject.toml caps its version.
"""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any, ClassVar

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle

from bartizan.web.guard.asgi import Send
from bartizan.web.guard.asgi_body import Message

HEAD_SECONDS = 20
MAX_HEAD = 64 << 10
_MAX_HEADERS = 512
_MAX_CONNECTIONS = 10_000
_UPGRADE_HEADERS = (b"upgrade", b"http2-settings")
WANTS_WEBSOCKET = "bartizan.websocket"  # a key of the scope


class Connection(HttpToolsProtocol):
    """One client's connection. Every request on it, a WebSocket's handshake too, is plain HTTP."""

    # The connections that are waiting for a request's head, or for the unread rest of a request
    # that was already answered. The oldest comes first.
    _deadlines: ClassVar[dict["Connection", asyncio.TimerHandle]] = {}

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._pending = 0  # bytes that have yielded neither a request nor any body yet
        self._after_handshake: bytes | None = None
        self._start_deadline()
        if len(self.connections) > _MAX_CONNECTIONS:
            next(iter(self._deadlines))._refuse(HTTPStatus.SERVICE_UNAVAILABLE)

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_deadline()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._unset_keepalive_if_required()
        self._pending += len(data)
        try:
            while data and self._after_handshake is None:
                data = self._parse(data)
        except httptools.HttpParserError:
            return self._refuse(HTTPStatus.BAD_REQUEST)
        if self._after_handshake is not None:
            self._after_handshake += data
        if self._pending > MAX_HEAD or len(self.headers or ()) > _MAX_HEADERS:
            return self._refuse(HTTPStatus.REQUEST_HEADER_FIELDS_TOO_LARGE)
        if self.cycle is None or self.cycle.response_complete:
            self._start_deadline()
        return None

    def _parse(self, data: bytes) -> bytes:
        """Feed the parser, and return the bytes left if it stops at a request for an upgrade."""
        try:
            self.parser.feed_data(data)
        except httptools.HttpParserUpgrade as upgrade:
            rest = data[upgrade.args[0] :]
            if WANTS_WEBSOCKET not in self.scope:
                return self._decline_upgrade() + rest
            self._after_handshake = b""
            return rest
        return b""

    def _decline_upgrade(self) -> bytes:
        """Return the head without its upgrade headers, to be parsed again along with its body."""
        method, version = self.parser.get_method(), self.parser.get_http_version().encode()
        if method == b"CONNECT":
            raise httptools.HttpParserError("a guard opens no tunnels")
        self.parser = httptools.HttpRequestParser(self)
        lines = (b": ".join(one) for one in self.headers if one[0] not in _UPGRADE_HEADERS)
        return b"\r\n".join([b"%b %b HTTP/%b" % (method, self.url, version), *lines, b"\r\n"])

    def _is_websocket_handshake(self) -> bool:
        headers = dict(self.headers)
        has_body = b"transfer-encoding" in headers or int(headers.get(b"content-length", 0)) > 0
        is_get = self.parser.get_method() == b"GET"
        return is_get and not has_body and headers.get(b"upgrade", b"").lower() == b"websocket"

    def on_headers_complete(self) -> None:
        scope: Any = self.scope
        if self.parser.should_upgrade():
            if not self._is_websocket_handshake():
                return
            scope[WANTS_WEBSOCKET] = True
        self._stop_deadline()
        super().on_headers_complete()
        if self.url.endswith(b"?") and not scope["query_string"]:
            scope["raw_path"] += b"?"
        self.cycle.keep_alive &= WANTS_WEBSOCKET not in scope
        # Trailers come after inspection has begun, so they must not join the request's headers.
        self.headers, self._pending = [], 0

    def on_body(self, body: bytes) -> None:
        self._pending = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        if self.cycle and self.cycle.scope is self.scope:  # not for a declined offer
            super().on_message_complete()

    def _start_deadline(self) -> None:
        if self not in self._deadlines:
            status = HTTPStatus.REQUEST_TIMEOUT
            self._deadlines[self] = self.loop.call_later(HEAD_SECONDS, self._refuse, status)

    def _stop_deadline(self) -> None:
        if timer := self._deadlines.pop(self, None):
            timer.cancel()

    def _refuse(self, status: HTTPStatus) -> None:
        """Close the connection. Send `status` first, unless it could pass for another's answer."""
        self._stop_deadline()
        if self._may_answer():
            head = f"HTTP/1.1 {status.value} {status.phrase}\r\ncontent-length: 0\r\n"
            self.transport.write(f"{head}connection: close\r\n\r\n".encode())
        self.transport.close()

    def _may_answer(self) -> bool:
        if self.cycle is None:
            return True
        is_same_request = self.cycle.scope is self.scope
        return not self.cycle.response_started if is_same_request else self.cycle.response_complete


def _cycle_of(send: Send) -> RequestResponseCycle:
    cycle: RequestResponseCycle = send.__self__  # type: ignore[attr-defined]
    return cycle


def without_framing(send: Send) -> Send:
    """Return a `send` that neither cuts the body into chunks nor checks its length."""
    cycle = _cycle_of(send)
    cycle.chunked_encoding = False

    async def send_as_it_is(message: Message) -> None:
        cycle.expected_content_length = len(message.get("body", b""))
        await send(message)

    return send_as_it_is


@contextmanager
def taking_over(send: Send) -> Iterator[tuple[asyncio.StreamReader, asyncio.StreamWriter]]:
    """Take the client's connection from Uvicorn as plain streams, for an accepted WebSocket."""
    cycle, reader = _cycle_of(send), asyncio.StreamReader()
    if cycle.disconnected:
        raise ConnectionResetError
    transport, protocol = cycle.transport, asyncio.StreamReaderProtocol(reader)
    connection: Any = transport.get_protocol()
    cycle.response_started = cycle.response_complete = True
    transport.set_protocol(protocol)
    protocol.connection_made(transport)
    reader.feed_data(connection._after_handshake)
    try:
        yield reader, asyncio.StreamWriter(transport, protocol, reader, connection.loop)
    finally:
        connection.connection_lost(None)
