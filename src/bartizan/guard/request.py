"""A live request, as every front end describes it."""

from collections.abc import Iterable
from io import BytesIO
from tempfile import TemporaryFile
from typing import IO

from bartizan.alerts.record import path_of
from bartizan.guard.policy import Policy

BLOCK_SIZE = 1 << 18
_IN_MEMORY = 1 << 20  # a larger body waits in a temporary file
# The server has undone the one, and the guard undoes the other, so the kernel must not.
_CODINGS = (b"transfer-encoding", b"content-encoding")
_METHOD_OVERRIDES = (b"x-http-method-override", b"x-http-method", b"x-method-override")


class UnreadableError(Exception):
    """The request cannot be inspected in full. The message must not quote it."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status


class Request:
    """All but the body. `target` is still encoded."""

    __slots__ = ("_by_name", "fault", "headers", "method", "peer", "target")

    def __init__(
        self, method: str, target: bytes, headers: Iterable[tuple[bytes, bytes]], peer: str
    ) -> None:
        self.method, self.target, self.peer = method, target, peer
        self.headers = [(name.lower(), value) for name, value in headers]
        self._by_name = dict(self.headers)
        self.fault: UnreadableError | None = None  # one that only the front end can know of

    def header(self, name: bytes) -> bytes:
        """All of its values, joined as WSGI servers join them."""
        if name not in self._by_name:
            return b""
        return b",".join([value for other, value in self.headers if other == name])

    @property
    def path(self) -> str:
        return path_of(self.target.decode("utf-8", "replace"))

    @property
    def query(self) -> bytes:
        return self.target.partition(b"?")[2]

    @property
    def sure_method(self) -> str:
        """Empty if the application may take the request for one of another method."""
        return "" if any(map(self.header, _METHOD_OVERRIDES)) else self.method

    @property
    def is_multipart(self) -> bool:
        return self.header(b"content-type").lstrip()[:10].lower() == b"multipart/"

    def codings(self) -> list[bytes]:
        """The compressions that are still on the body, the outermost first."""
        listed = b",".join(map(self.header, _CODINGS[::-1])).lower().replace(b",", b" ").split()
        return [coding for coding in listed[::-1] if coding not in (b"chunked", b"identity")]

    def with_body(self, body: bytes) -> bytes:
        """As raw HTTP/1.1."""
        headers = self.headers
        if not self._by_name.keys().isdisjoint(_CODINGS):
            headers = [(b"undone-" * (name in _CODINGS) + name, value) for name, value in headers]
        method = b"PUT" if self.method == "PUT" else b"GET"  # no other one changes the reading
        lines = [b"%b %b HTTP/1.1" % (method, self.target), *map(b": ".join, headers)]
        head = b"\n".join(lines)
        if head.count(b"\n") >= len(lines):  # a line break in a value must not end the headers
            head = b"\n".join(line.replace(b"\n", b"%0a") for line in lines)
        return b"%b\n\n%b" % (head, body)


class Body:
    """As much of a body as must be held back until the decision: one byte past its limit."""

    def __init__(self, request: Request, policy: Policy) -> None:
        self.size, self.limit = 0, policy.max_text
        self.file: IO[bytes] = BytesIO()
        if request.is_multipart:
            declared = request.header(b"content-length")
            is_oversized = declared.isdigit() and float(declared) > policy.max_upload
            # One that is sure to be refused is not worth spooling.
            self.limit = min(policy.max_upload, self.limit) if is_oversized else policy.max_upload

    @property
    def is_cut(self) -> bool:
        return self.size > self.limit

    @property
    def is_on_disk(self) -> bool:
        return self.size > _IN_MEMORY

    def add(self, piece: bytes) -> None:
        if self.size <= _IN_MEMORY < self.size + len(piece):
            held, self.file = self.read(0, self.size), TemporaryFile()  # noqa: SIM115
            self.file.write(held)
        self.size += self.file.write(piece)

    def read(self, start: int, end: int) -> bytes:
        self.file.seek(start)
        return self.file.read(max(end - start, 0))

    def close(self) -> None:
        self.file.close()
