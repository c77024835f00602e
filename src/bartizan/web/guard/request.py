"""A live request, in the form that ASGI, WSGI and forward auth all convert to."""

import re
from collections.abc import Iterable

from bartizan.alerts.request import domain_of, path_of
from bartizan.web.policy.scope import Facts

# The server removed Transfer-Encoding and the guard removes Content-Encoding, so the kernel must
# decode neither.
_CODINGS = (b"transfer-encoding", b"content-encoding")
_METHOD_OVERRIDES = (b"x-http-method-override", b"x-http-method", b"x-method-override")
_FORWARDED_HOST = re.compile(rb'host="?([^";,]*)', re.IGNORECASE)
_PORT = re.compile(r":\d*$")


class UninspectableError(Exception):
    """A request cannot be inspected in full, and is refused with the HTTP `status`.

    The message goes into the alert unmasked, so it must not quote the request.
    """

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status


def _as_text(value: bytes) -> str:
    return value.decode("latin-1")


class Request:
    """A request's method, target (still percent-encoded), headers and peer, without its body."""

    __slots__ = ("_by_name", "facts", "fault", "headers", "method", "peer", "target")

    def __init__(
        self, method: str, target: bytes, headers: Iterable[tuple[bytes, bytes]], peer: str
    ) -> None:
        self.method, self.target, self.peer = method, target, peer
        self.headers = [(name.lower(), value) for name, value in headers]
        self._by_name = dict(self.headers)
        self.facts: Facts | None = None  # kept by the firewall, which may ask several times
        self.fault: UninspectableError | None = None  # set by a front end that got only part of it

    def header(self, name: bytes) -> bytes:
        """All values of a header, joined with commas as WSGI servers join them."""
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
    def hosts(self) -> list[str]:
        """Each host that a server or framework may take the request to be for, likeliest first."""
        named = self._listed(b"host", b"x-forwarded-host")
        if b"forwarded" in self._by_name:
            named += map(_as_text, _FORWARDED_HOST.findall(self.header(b"forwarded")))
        if not self.target.startswith(b"/"):
            named.insert(0, domain_of(_as_text(self.target)))
        return [_PORT.sub("", host).rstrip(".").lower() for host in named if host]

    @property
    def forwarded_for(self) -> str:
        return self.header(b"x-forwarded-for").decode("latin-1")

    @property
    def method_overrides(self) -> list[str]:
        is_plain = self._by_name.keys().isdisjoint(_METHOD_OVERRIDES)
        return [] if is_plain else self._listed(*_METHOD_OVERRIDES)

    def _listed(self, *names: bytes) -> list[str]:
        values = [_as_text(self.header(name)) for name in names if name in self._by_name]
        return [item.strip() for value in values if value for item in value.split(",")]

    @property
    def announces_body(self) -> bool:
        headers = self._by_name
        return b"transfer-encoding" in headers or headers.get(b"content-length", b"0") != b"0"

    @property
    def is_multipart(self) -> bool:
        return self.header(b"content-type").lstrip()[:10].lower() == b"multipart/"

    def codings(self) -> list[bytes]:
        """The compressions that are still on the body, the outermost first."""
        listed = b",".join(map(self.header, _CODINGS[::-1])).lower().replace(b",", b" ").split()
        return [coding for coding in listed[::-1] if coding not in (b"chunked", b"identity")]

    def with_body(self, body: bytes) -> bytes:
        """Write the request, with the given body, as raw HTTP/1.1 for the kernel."""
        headers = self.headers
        if not self._by_name.keys().isdisjoint(_CODINGS):
            headers = [(b"undone-" * (name in _CODINGS) + name, value) for name, value in headers]
        method = b"PUT" if self.method == "PUT" else b"GET"  # the kernel treats only PUT apart
        lines = [b"%b %b HTTP/1.1" % (method, self.target), *map(b": ".join, headers)]
        head = b"\n".join(lines)
        if head.count(b"\n") >= len(lines):  # a line break in a value must not end the headers
            head = b"\n".join(line.replace(b"\n", b"%0a") for line in lines)
        return b"%b\n\n%b" % (head, body)
