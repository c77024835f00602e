"""Call a WSGI application with no server."""

import io
from urllib.parse import unquote


def echo(environ, start_response):
    start_response("200 OK", [])
    return [environ["wsgi.input"].read()]


def call(guard, target="/", body=b"", headers=(), **more):
    path, _, query = target.partition("?")
    named = {
        "HTTP_" + name.upper().replace("-", "_"): value for name, value in dict(headers).items()
    }
    environ = {
        "REQUEST_METHOD": "POST" if body else "GET",
        "PATH_INFO": unquote(path, "latin-1"),
        "QUERY_STRING": query,
        "REMOTE_ADDR": "192.0.2.1",
        "CONTENT_TYPE": named.pop("HTTP_CONTENT_TYPE", ""),
        "CONTENT_LENGTH": str(len(body)),
        "wsgi.input": io.BytesIO(body),
    }
    statuses = []
    reply = b"".join(guard(environ | named | more, lambda status, _: statuses.append(status)))
    return int(statuses[0][:3]), reply
