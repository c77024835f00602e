"""Raw requests as a server would hand them to ASGI and WSGI applications."""

import io
from collections.abc import Callable, Iterable
from urllib.parse import unquote

from bench.peers import parse_request


def as_asgi(text: str) -> tuple[dict, dict]:
    request = parse_request(text, "request")
    path, _, query = request.target.encode().partition(b"?")
    headers = [(name.lower().encode(), value.encode()) for name, value in request.headers]
    scope = {"type": "http", "method": request.method, "raw_path": path, "query_string": query}
    return scope | {"headers": headers}, {"type": "http.request", "body": request.body.encode()}


def as_wsgi(text: str) -> tuple[dict, bytes]:
    request = parse_request(text, "request")
    (path, _, query), body = request.target.partition("?"), request.body.encode()
    environ = {f"HTTP_{name.upper().replace('-', '_')}": value for name, value in request.headers}
    environ |= {
        "CONTENT_TYPE": environ.pop("HTTP_CONTENT_TYPE", ""),
        "CONTENT_LENGTH": str(len(body)),
    }
    return environ | {"PATH_INFO": unquote(path, "latin-1"), "QUERY_STRING": query}, body


async def nothing(*_: object) -> None:
    pass


async def call_asgi(app: Callable, requests: Iterable[tuple[dict, dict]]) -> None:
    for scope, message in requests:

        async def receive(message: dict = message) -> dict:
            return message

        await app(scope, receive, nothing)


def call_wsgi(app: Callable, requests: Iterable[tuple[dict, bytes]]) -> None:
    for environ, body in requests:
        app(environ | {"wsgi.input": io.BytesIO(body)}, lambda *_: None)
