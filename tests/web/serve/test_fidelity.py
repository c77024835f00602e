"""Traffic through `serve --upstream` is the traffic that would have gone directly."""

import socket
import socketserver
import threading
from contextlib import suppress
from random import Random

import h11
import pytest

from tests.web.serve.running import reply_to, send, serving

_HOP_BY_HOP = {"connection", "transfer-encoding", "upgrade", "http2-settings", "expect"}
_IGNORED = _HOP_BY_HOP | {"x-forwarded-for"}
_TARGETS = ("/", "/a?", "/a?b", "/a//b/./c", "/a%2Fb%7e?c=%7e+d&&e=", "/caf%C3%A9;v=1?a[]=1?")
_HANDSHAKE = (
    b"GET /socket HTTP/1.1\r\nHost: a\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
    b"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
)


class _Recorder(socketserver.BaseRequestHandler):
    """Notes one request, and gives the server's `answer`."""

    def handle(self):
        http, events = h11.Connection(h11.SERVER), []
        with suppress(h11.RemoteProtocolError):
            while not isinstance(
                event := http.next_event(), h11.EndOfMessage | h11.ConnectionClosed
            ):
                if event is h11.NEED_DATA:
                    http.receive_data(self.request.recv(1 << 16))
                else:
                    events.append(event)
        head, body = events[0], b"".join(piece.data for piece in events[1:])
        headers = _compared((name.decode(), value) for name, value in head.headers)
        headers = [header for header in headers if header[0] != "content-length"]
        self.server.seen.append((head.method, head.target, headers, body))
        self.request.sendall(self.server.answer)


def _compared(headers):
    """Only the order of headers with the same name has a meaning."""
    kept = ((name.lower(), value) for name, value in headers if name.lower() not in _IGNORED)
    return sorted(kept, key=lambda header: header[0])


@pytest.fixture(scope="module")
def recorded(bartizan):
    """The upstream's server, and the port of the guard before it."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Recorder) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            with serving("--upstream", f"http://127.0.0.1:{server.server_address[1]}") as ports:
                yield server, ports[0]
        finally:
            server.shutdown()


def _message(first_line, headers, body, framing):
    if framing == "length":
        headers = [*headers, f"Content-Length: {len(body)}"]
    elif framing == "chunks":
        headers = [*headers, "Transfer-Encoding: chunked"]
        pieces = filter(None, (body[:7], body[7:]))
        body = b"".join(b"%x\r\n%b\r\n" % (len(piece), piece) for piece in pieces) + b"0\r\n\r\n"
    return "\r\n".join([first_line, *headers, "", ""]).encode(), body


def _headers(random, repeated):
    names = ("X-A", "x-b", repeated, repeated, "Accept-Language", "Cache-Control")
    values = ("1", "", "a, b", "é", "a=b; c=d", "x" * 3000)
    some = [f"{random.choice(names)}: {random.choice(values)}" for _ in range(random.randrange(6))]
    return some + [f"X-{n}: {n}" for n in range(random.choice((0, 0, 0, 90)))]


def _body(random):
    return b"word " * random.choice((0, 1, 3, 30_000, 400_000))


def _request(random):
    method = random.choice(("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"))
    version, headers = random.choice(("1.1", "1.1", "1.0")), ["Host: a", *_headers(random, "Via")]
    if random.random() < 0.3:
        headers += "Connection: Upgrade, HTTP2-Settings", "Upgrade: h2c", "HTTP2-Settings: AA"
    framings = ("none", "length", "chunks") if version == "1.1" else ("none", "length")
    framing = "none" if method == "HEAD" else random.choice(framings)
    line = f"{method} {random.choice(_TARGETS)} HTTP/{version}"
    head, body = _message(line, headers, _body(random) * (framing != "none"), framing)
    return method, version, head + body


def _response(random, method, version):
    status = random.choice((200, 200, 201, 204, 301, 304, 401, 404, 500))
    framings = ("none", "length", "chunks") if version == "1.1" else ("none", "length")
    framing = "none" if status == 204 else random.choice(framings[: 2 if status == 304 else 3])
    headers = ["Connection: close", "Location: /b", *_headers(random, "Set-Cookie")]
    head, body = _message(f"HTTP/1.1 {status} Reason", headers, _body(random), framing)
    return head if method == "HEAD" or status in (204, 304) else head + body


@pytest.mark.parametrize("seed", range(120))
def test_requests_and_responses_pass_unchanged(recorded, seed):
    (server, guard), random = recorded, Random(seed)
    method, version, request = _request(random)
    server.seen, server.answer, replies = [], _response(random, method, version), []
    for port in (server.server_address[1], guard):
        with send(port, request) as client:
            reply = reply_to(client, method)
        assert version == "1.1" or "Transfer-Encoding" not in reply.headers
        replies.append((reply.status, _compared(reply.headers.items()), reply.body))
    assert replies[1] == replies[0]
    assert server.seen[1] == server.seen[0]


def test_a_response_may_have_many_headers(recorded):
    server, guard = recorded
    server.seen = []
    server.answer = b"".join(_message("HTTP/1.1 200 OK", ["Set-Cookie: a"] * 300, b"hi", "length"))
    with send(guard, b"GET / HTTP/1.0\r\n\r\n") as client:
        assert client.makefile("rb").read().count(b"set-cookie: a") == 300


def test_a_trailer_does_not_become_a_header(recorded):
    server, guard = recorded
    server.seen, server.answer = [], b"HTTP/1.1 204 No Content\r\nConnection: close\r\n\r\n"
    head = b"POST / HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n"
    with send(guard, head + b"1\r\na\r\n0\r\nCookie: b\r\n\r\n") as client:
        assert reply_to(client).status == 204
    assert server.seen == [(b"POST", b"/", [("host", b"a")], b"a")]


@pytest.mark.parametrize("status", [302, 401])
def test_a_websocket_that_is_not_accepted_is_answered_as_it_was_and_ends_there(recorded, status):
    server, guard = recorded
    with socket.create_server(("127.0.0.1", 0)) as elsewhere:
        location = f"http://127.0.0.1:{elsewhere.getsockname()[1]}/"
        answer = _message(f"HTTP/1.1 {status} No", [f"Location: {location}"], b"why", "length")
        server.seen, server.answer = [], b"".join(answer)
        with send(guard, _HANDSHAKE + b"GET /smuggled HTTP/1.1\r\nHost: a\r\n\r\n") as client:
            reply = reply_to(client)
            assert client.recv(1) == b""
        assert (reply.status, reply.headers["Location"], reply.body) == (status, location, b"why")
        assert [request[1] for request in server.seen] == [b"/socket"]
        elsewhere.setblocking(False)
        with pytest.raises(BlockingIOError):
            elsewhere.accept()
