"""WSGI middleware, for Flask, Django and the like."""

import io
import math
from collections.abc import Iterable, Iterator
from http import HTTPStatus
from os import PathLike
from typing import TYPE_CHECKING, Any
from urllib.parse import quote
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from bartizan.web.guard.body import BLOCK_SIZE, Body, ClientLeftError
from bartizan.web.guard.decision import Decision
from bartizan.web.guard.firewall import Firewall
from bartizan.web.guard.request import Request
from bartizan.web.policy.policy import Policy

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer


def _headers(environ: WSGIEnvironment) -> Iterator[tuple[bytes, bytes]]:
    for key, value in environ.items():
        if key.startswith("HTTP_CONTENT_") and key[5:] in environ:  # also given without HTTP_
            continue
        if value and (key.startswith("HTTP_") or key in ("CONTENT_TYPE", "CONTENT_LENGTH")):
            yield key.removeprefix("HTTP_").replace("_", "-").encode(), _as_sent(value)


def _as_sent(text: str) -> bytes:
    return text.encode("latin-1", "backslashreplace")


def _describe(environ: WSGIEnvironment) -> Request:
    """The `Request` for an environ. It has the path that routing uses; a raw one is optional."""
    path = _as_sent(environ.get("SCRIPT_NAME", "") + environ.get("PATH_INFO", ""))
    target = quote(path or b"/", safe="/:@!$&'()*+,;=").encode()
    if query := environ.get("QUERY_STRING"):
        target += b"?" + _as_sent(query)
    method, peer = environ.get("REQUEST_METHOD", ""), environ.get("REMOTE_ADDR", "")
    return Request(method, target, _headers(environ), peer)


def _length(environ: WSGIEnvironment) -> float:
    """How many bytes may be read from `wsgi.input`. Reading more can block for ever."""
    try:
        declared = max(int(environ.get("CONTENT_LENGTH", "")), 0)
    except ValueError:
        declared = 0
    return math.inf if environ.get("wsgi.input_terminated") else declared


class _ReplayedInput(io.RawIOBase):
    """The application's `wsgi.input`: the buffered body, and then the rest from the client."""

    def __init__(self, body: Body, environ: WSGIEnvironment) -> None:
        self._body, self._position = body, 0
        self._stream, self._left = environ["wsgi.input"], _length(environ)

    def buffer_body(self) -> None:
        """Read as much of the body as the decision needs.

        Raises `ClientLeftError`, or `OSError` if the body cannot be spooled.
        """
        body = self._body
        while not body.is_truncated and not body.fault:
            try:
                piece = self._take(BLOCK_SIZE)
            except OSError as error:
                raise ClientLeftError from error
            if not piece:
                return
            body.add(piece)
            if body.spool_excess():
                body.reject_for_full_spool()

    def _take(self, most: int) -> bytes:
        piece: bytes = self._stream.read(int(min(most, self._left))) if self._left else b""
        self._left = self._left - len(piece) if piece else 0
        return piece

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view = memoryview(buffer)
        body, start = self._body, self._position
        piece = body.read(start, start + len(view)) if start < body.size else self._take(len(view))
        view[: len(piece)] = piece
        self._position += len(piece)
        if self._position >= body.size:
            body.close()  # the response may stream for hours
        return len(piece)

    def close(self) -> None:
        self._body.close()
        super().close()


class Guard:
    """Refuse attacks before `app` sees them. It receives all other requests unchanged.

    Args:
        config: A TOML file with the policy.
        settings: Any keys of the policy. They take the place of those in the file.

    Example:
        app.wsgi_app = Guard(app.wsgi_app, mode="monitor")
    """

    def __init__(
        self, app: WSGIApplication, config: str | PathLike[str] | None = None, **settings: Any
    ) -> None:
        self.app, self.firewall = app, Firewall(Policy.read(config, **settings))

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        request = _describe(environ)
        try:
            decision = self.firewall.screen(request) or self._decide(request, environ)
        except ClientLeftError:  # nothing reached the application, so there is nothing to report
            start_response("400 Bad Request", [("content-length", "0")])
            return []
        if decision.outcome != "blocked":
            return self.app(environ, start_response)
        headers, reply = decision.reply(request)
        start_response(f"{decision.status} {HTTPStatus(decision.status).phrase}", headers)
        return [] if request.method == "HEAD" else [reply]

    def _decide(self, request: Request, environ: WSGIEnvironment) -> Decision:
        body = Body(request, self.firewall.policy_for(request))
        stream = _ReplayedInput(body, environ)
        try:
            stream.buffer_body()
        except OSError as error:
            decision = self.firewall.fail(request, error, is_lost=True)
        else:
            decision = self.firewall.decide(request, body)
        if decision.outcome == "blocked":
            stream.close()  # an error's traceback may keep it alive until the next collection
        else:
            # The spool closes once it is read, or else when the server lets go of the request.
            environ["wsgi.input"] = io.BufferedReader(stream)
        return decision
