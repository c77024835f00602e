"""Files that are not a request a line: HAR, raw HTTP, and tables with a URL column."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import TYPE_CHECKING, NamedTuple

import msgspec
import numpy as np

from bartizan.errors import InputError
from bartizan.files.times import parse_time
from bartizan.native.records import layout
from bartizan.web.logs.batches import MAX_LINE, Batch
from bartizan.web.logs.formats import role_of
from bartizan.web.logs.layouts import TARGET_ROLES
from bartizan.web.logs.parse.line import Line, Outcome, Role
from bartizan.web.payload.fields import Kind
from bartizan.web.payload.inputs import pack

if TYPE_CHECKING:
    import polars as pl

REQUEST_LINE = re.compile(rb"^([A-Z-]{3,20}) ([^\r\n]*) HTTP/\d(?:\.\d)?\r?$", re.MULTILINE)
_JOINED = re.compile(REQUEST_LINE.pattern.removeprefix(b"^"), re.MULTILINE)
_LENGTH = re.compile(rb"(?im)^content-length: *(\d{1,9})")
_HEAD_END = re.compile(rb"\n\r?\n")
_AT_ONCE = 1024


class NotALogError(InputError):
    """A sound file of some other kind."""


class RawRequest(NamedTuple):
    raw: bytes
    time: str = ""
    status: int = 0


def _header(head: bytes, name: bytes) -> tuple[int, int]:
    found = re.search(rb"(?im)^%b:[ \t]*([^\r\n]*)" % name, head)
    return found.span(1) if found else (0, 0)


@dataclass(frozen=True)
class Requests:
    """A chunk of whole requests. Each counts as one line."""

    requests: list[RawRequest]

    def batches(self) -> Iterator[Batch]:
        texts = [text for one in self.requests for text in (one.raw, one.time.encode())]
        data, spans = pack(texts, Kind.REQUEST.value)
        inputs, lines = spans[::2].copy(), np.zeros(len(self.requests), layout(Line))
        inputs["owner"], inputs["role"] = np.arange(len(lines)), Role.TARGET
        lines["start"], lines["outcome"] = inputs["start"], Outcome.REQUEST
        for line, one, time in zip(lines, self.requests, spans[1::2], strict=True):
            head = _HEAD_END.split(one.raw, maxsplit=1)[0]
            parts = {
                Role.REFERER: _header(head, b"referer"),
                Role.AGENT: _header(head, b"user-agent"),
            }
            if first := REQUEST_LINE.search(head):
                parts |= {Role.METHOD: first.span(1), Role.TARGET: first.span(2)}
            line["spans"][list(parts)] = np.add(list(parts.values()), line["start"])
            line["spans"][Role.TIME], line["status"] = (time["start"], time["end"]), one.status
        yield Batch(data, len(data), lines, inputs)


def in_chunks(requests: Iterable[RawRequest]) -> Iterator[Requests]:
    remaining = iter(requests)
    while some := list(islice(remaining, _AT_ONCE)):
        yield Requests(some)


def _starts(text: bytes) -> Iterator[int]:
    """Where each request starts: on a line of its own, or right after the body before it."""
    end = text.rfind(b"\n")
    line = REQUEST_LINE.search(text, 0, end)
    while line:
        yield line.start()
        following = REQUEST_LINE.search(text, line.end(), end)
        head = _HEAD_END.search(text, line.end(), following.start() if following else end)
        length = head and _LENGTH.search(text, line.end(), head.end())
        line = (
            head and length and _JOINED.match(text, head.end() + int(length[1]), end)
        ) or following


def read_http(blocks: Iterable[bytes]) -> Iterator[RawRequest]:
    """A request line inside a body is taken for a request too, which is how a server that disagrees
    about the length would take it."""
    rest = b""
    for block in blocks:
        text = rest[:MAX_LINE] + block
        starts = [0, *_starts(text)]
        whole = (text[start:end] for start, end in pairwise(starts))
        yield from map(RawRequest, filter(bytes.strip, whole))
        rest = text[starts[-1] :]
    yield from map(RawRequest, filter(bytes.strip, [rest]))


class _Pair(msgspec.Struct):
    name: str = ""
    value: str | None = None


class _Posted(msgspec.Struct, rename="camel"):
    mime_type: str | None = None
    text: str | None = None
    params: list[_Pair] | None = None


class _Request(msgspec.Struct, rename="camel"):
    url: str
    method: str = "GET"
    headers: list[_Pair] = []
    cookies: list[_Pair] = []
    post_data: _Posted | None = None


class _Response(msgspec.Struct):
    status: int | None = None


class _Entry(msgspec.Struct, rename="camel"):
    request: _Request
    started_date_time: str = ""
    response: _Response | None = None


class _Log(msgspec.Struct):
    entries: list[_Entry]


class _Archive(msgspec.Struct):
    log: _Log


def _as_http(request: _Request) -> bytes:
    """The archive has undone the body's codings, and may keep cookies and forms apart."""
    posted = request.post_data or _Posted()
    headers = {"content-type": posted.mime_type or ""} if posted.mime_type else {}
    cookies = "; ".join(f"{pair.name}={pair.value or ''}" for pair in request.cookies)
    pairs = [
        *headers.items(),
        *((one.name.lstrip(":"), one.value or "") for one in request.headers),
    ]
    if cookies and all(name.lower() != "cookie" for name, _ in pairs):
        pairs.append(("cookie", cookies))
    undone = ("content-encoding", "transfer-encoding", "path")
    lines = [f"{request.method} {request.url} HTTP/1.1"]
    lines += [f"{name}: {value}" for name, value in pairs if name.lower() not in undone]
    body = posted.text or "&".join(
        f"{pair.name}={pair.value or ''}" for pair in posted.params or ()
    )
    return "\n".join([*(line.replace("\n", " ") for line in lines), "", body]).encode()


def read_har(name: str, content: bytes) -> Iterator[RawRequest]:
    try:
        entries = msgspec.json.decode(content, type=_Archive).log.entries
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise InputError(f"{name} is not a whole HAR file: {error}") from error
    for entry in entries:
        status = entry.response.status if entry.response else None
        yield RawRequest(_as_http(entry.request), entry.started_date_time, (status or 0) % 1000)


def _as_log_times(cells: "pl.Series") -> "pl.Series":
    """Settle the order of day and month, which one row alone may not show."""
    from bartizan.files.tables.times import find_day_order

    written = [] if cells.dtype.is_nested() else cells.drop_nulls().unique().to_list()
    if (order := find_day_order(written)) is None:
        return cells
    return cells.replace({c: time.isoformat() for c in written if (time := parse_time(c, order))})


def _as_statuses(cells: "pl.Series") -> "pl.Series":
    """A spreadsheet may spell 200 as 200.0, 2.00E+02 or 2,00E+02."""
    if cells.dtype.is_nested():
        return cells
    numbers = cells.str.replace(",", ".", literal=True).cast(float, strict=False)
    return numbers.cast(int, strict=False).cast(str).fill_null(cells)


def read_table(name: str, content: bytes | None) -> Iterator[bytes]:
    """A table's rows as JSON lines, whose keys are known as its columns are."""
    import polars as pl  # it takes a while to import

    from bartizan.files.tables import TableFile

    file = TableFile(name, content)
    if not TARGET_ROLES.intersection(map(role_of, file.header)):
        raise NotALogError(f"{name} has no column named url, uri, path or request")
    columns = {
        place: column
        for place, column in enumerate(file.header)
        if place == file.header.index(column)
    }
    respell = {Role.TIME: _as_log_times, Role.STATUS: _as_statuses}
    for batch in file.batches(columns, keep_nested=True):
        rows = batch.with_columns(pl.col(pl.String).str.strip_chars(" "))
        respelled = (
            respell[role](cells) for cells in rows if (role := role_of(cells.name)) in respell
        )
        yield rows.with_columns(respelled).write_ndjson().encode()
