"""Pass a WebSocket's handshake to the upstream, and then carry its bytes both ways, untouched."""

import asyncio
from contextlib import closing, suppress

import h11
from yarl import URL

from bartizan.web.guard.asgi import Send
from bartizan.web.serve.connection import MAX_HEAD, taking_over
from bartizan.web.serve.headers import Headers, end_to_end

_Answer = h11.Response | h11.InformationalResponse

_PIECE = 64 << 10
_HANDSHAKE_SECONDS = 60
_UPGRADE = [(b"connection", b"Upgrade"), (b"upgrade", b"websocket")]


class _Handshake:
    """The HTTP exchange with the upstream."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.reader, self.writer = reader, writer
        self.http = h11.Connection(h11.CLIENT, max_incomplete_event_size=MAX_HEAD)

    async def next_event(self) -> object:
        while (event := self.http.next_event()) is h11.NEED_DATA:
            self.http.receive_data(await self.reader.read(_PIECE))
        return event

    async def ask(self, target: bytes, headers: Headers) -> _Answer:
        request = h11.Request(method="GET", target=target, headers=[*headers, *_UPGRADE])
        self.writer.write(self.http.send(request) + self.http.send(h11.EndOfMessage()))
        while True:
            answer = await self.next_event()
            if not isinstance(answer, _Answer):
                raise ConnectionResetError
            if isinstance(answer, h11.Response) or answer.status_code == 101:
                return answer


async def _copy(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
    with closing(sink), suppress(OSError):  # closing one side ends the copy the other way too
        while piece := await source.read(_PIECE):
            sink.write(piece)
            await sink.drain()


async def _relay_websocket(
    upstream: _Handshake, answer: h11.InformationalResponse, send: Send
) -> None:
    lines = [b"HTTP/1.1 101 Switching Protocols", *map(b": ".join, answer.headers.raw_items())]
    with taking_over(send) as (reader, writer):
        writer.write(b"\r\n".join([*lines, b"", upstream.http.trailing_data[0]]))
        await asyncio.gather(_copy(reader, upstream.writer), _copy(upstream.reader, writer))


async def _relay_refusal(upstream: _Handshake, answer: h11.Response, send: Send) -> None:
    """Relay any answer but 101, even a redirect. No more client bytes reach the upstream."""
    headers = end_to_end(answer.headers)
    await send({"type": "http.response.start", "status": answer.status_code, "headers": headers})
    while isinstance(piece := await upstream.next_event(), h11.Data):
        await send({"type": "http.response.body", "body": bytes(piece.data), "more_body": True})
    await send({"type": "http.response.body"})


async def tunnel(origin: URL, target: bytes, headers: Headers, send: Send) -> None:
    """Open a WebSocket to the upstream, and relay it until either side closes.

    Raises `OSError` or `h11.ProtocolError`, but only while nothing has been sent to the client.
    """
    async with asyncio.timeout(_HANDSHAKE_SECONDS) as deadline:
        is_secure = origin.scheme == "https"
        streams = await asyncio.open_connection(origin.host, origin.port, ssl=is_secure or None)
        upstream = _Handshake(*streams)
        with closing(upstream.writer):
            answer = await upstream.ask(target, headers)
            deadline.reschedule(None)
            with suppress(OSError, h11.ProtocolError):
                if isinstance(answer, h11.Response):
                    await _relay_refusal(upstream, answer, send)
                else:
                    await _relay_websocket(upstream, answer, send)
