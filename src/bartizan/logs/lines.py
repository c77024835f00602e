"""Find the parts of each log line: common and combined formats, or a bare URL.

    client ident user [time] "request" status size "referer" "agent" extra

Nothing is copied or unescaped here. Each part that a client controls becomes an `Input`.
"""

from enum import IntEnum
from typing import Annotated

import numpy as np

from bartizan.native.jit import entry_point, kernel
from bartizan.native.records import Array, Bytes, Int, Long
from bartizan.payload import chars
from bartizan.payload.chars import BLANK, PLAIN, Span, find, literal, peek, skip, starts_with
from bartizan.payload.decode import STRING_ESCAPES
from bartizan.payload.fields import Kind
from bartizan.payload.inputs import Input
from bartizan.payload.split.http import find_target
from bartizan.payload.split.urls import is_plain_path, skip_origin

_TIME_START, _TIME_END, _IDENT = literal(b" ["), literal(b'] "'), literal(b" - ")
_NOBODY, _NEXT_QUOTED = literal(b" - -"), literal(b'" "')
_MIN_TIME, _MAX_TIME = 10, 40
_MAX_QUOTED_EXTRAS = 8
MAX_INPUTS_PER_LINE = 6 + 2 * _MAX_QUOTED_EXTRAS


class Format(IntEnum):
    BLANK = 0
    ACCESS = 1
    URL = 2
    UNPARSED = 3


class Role(IntEnum):
    """What an input is, within its line."""

    REQUEST = 0
    REFERER = 1
    AGENT = 2
    USER = 3
    EXTRA = 4
    RAW = 5


class Line:
    """Spans are pairs of offsets into the chunk."""

    start: Int
    whole: Annotated[Array, np.int32, 2]
    client: Annotated[Array, np.int32, 2]
    time: Annotated[Array, np.int32, 2]
    method: Annotated[Array, np.int32, 2]
    target: Annotated[Array, np.int32, 2]
    referer: Annotated[Array, np.int32, 2]
    agent: Annotated[Array, np.int32, 2]
    status: Int
    format: Int


class Cursor:
    """How far parsing has come."""

    position: Long
    lines: Long
    inputs: Long


@kernel
def _note(member: Array, span: Span) -> None:
    member[0], member[1] = span


@kernel
def _add(inputs: Array, cursor: Cursor, span: Span, role: int, kind: int, escapes: int) -> None:
    start, end = span
    if end - start > 1:  # a lone `-` means absent, and no one byte is an attack
        item: Input = inputs[cursor.inputs]
        item.start, item.end, item.kind, item.escapes = start, end, kind, escapes
        item.owner, item.role = cursor.lines, role
        item.repeats = role != Role.REQUEST.value and role != Role.RAW.value
        cursor.inputs += 1


@kernel
def _find_time(text: Bytes, start: int, end: int) -> Span:
    """The span between ` [` and `] "`. The user name before it is the client's to choose, but
    its quotes are escaped, so it cannot forge this."""
    closing = start
    while True:
        closing = find(text, closing + 1, end, chars.CLOSE_BRACKET)
        if closing >= end or starts_with(text, closing, end, _TIME_END):
            break
    opening = closing
    while opening > max(start, closing - _MAX_TIME) and text[opening - 1] != chars.OPEN_BRACKET:
        opening -= 1
    if closing < end and opening - 2 > start and starts_with(text, opening - 2, end, _TIME_START):
        return opening, closing
    return end, end


@kernel
def _is_time(text: Bytes, span: Span) -> bool:
    start, end = span
    is_tame = skip(text, start, end, PLAIN | BLANK | chars.SLASHED | chars.PLUS_ESCAPE) == end
    return is_tame and end - start >= _MIN_TIME and skip(text, start, end, chars.DIGIT) > start


@kernel
def _read_client(text: Bytes, head: Span, line: Line, inputs: Array, cursor: Cursor) -> None:
    """The client is the word before ` - `. A virtual host or other prefix may precede it."""
    start, end = head
    client_end = end - len(_NOBODY)
    if client_end < start or not starts_with(text, client_end, end, _NOBODY):
        client_end = chars.search(text, start, end, _IDENT)
    user = client_end + len(_IDENT)
    if client_end == end:
        user = client_end = find(text, start, end, chars.SPACE)
    client = client_end
    while client > start and text[client - 1] != chars.SPACE:
        client -= 1
    _note(line.client, (client, client_end))
    first_end = find(text, start, client_end, chars.SPACE)
    if is_plain_path(text, start, first_end):  # the client, or grep's `file:` before it
        start = first_end
    if start < client_end:
        _add(inputs, cursor, (start, client_end), Role.EXTRA.value, Kind.TEXT.value, STRING_ESCAPES)
    _add(inputs, cursor, (user, end), Role.USER.value, Kind.VALUE.value, STRING_ESCAPES)


@kernel
def _read_tail(text: Bytes, tail: Span, line: Line, inputs: Array, cursor: Cursor) -> None:
    """After the status: the size, Referer and User-Agent, then whatever the operator added."""
    at, end = tail
    for place in range(2 + _MAX_QUOTED_EXTRAS):
        at = skip(text, at, end, BLANK | chars.DIGIT | chars.JOINER)
        opening = end if place > _MAX_QUOTED_EXTRAS else find(text, at, end, chars.QUOTE)
        _add(inputs, cursor, (at, opening), Role.EXTRA.value, Kind.TEXT.value, STRING_ESCAPES)
        if opening == end:
            return
        quoted = opening + 1, chars.find_closing_quote(text, opening + 1, end)
        # One quoted field alone is not the combined format, and may be anything.
        is_combined = place == 1 or (place == 0 and starts_with(text, quoted[1], end, _NEXT_QUOTED))
        role = Role.REFERER.value + place if is_combined else Role.EXTRA.value
        if is_combined:
            _note(line.agent if place else line.referer, quoted)
        _add(inputs, cursor, quoted, role, Kind.VALUE.value, STRING_ESCAPES)
        at = min(quoted[1] + 1, end)


@kernel
def _find_request_end(text: Bytes, at: int, end: int) -> int:
    """The quote that a status follows, since some servers do not escape the quotes before it."""
    while True:
        at = chars.find_closing_quote(text, at, end)
        status_end = skip(text, at + 2, end, chars.DIGIT)
        follows = peek(text, at + 1, end) == chars.SPACE and status_end == at + 5
        if at == end or (follows and (status_end == end or text[status_end] == chars.SPACE)):
            return at
        at += 1


@kernel
def _read_access(text: Bytes, whole: Span, line: Line, inputs: Array, cursor: Cursor) -> bool:
    start, end = whole
    time = _find_time(text, start, end)
    request = min(time[1] + len(_TIME_END), end)
    request_end = _find_request_end(text, request, end)
    if request_end == end or not _is_time(text, time):
        return False
    target = find_target(text, request, request_end)
    _note(line.time, time)
    _note(line.method, (request, max(target[0] - 1, request)))
    _note(line.target, target)
    line.status, status_end = chars.read_number(text, request_end + 2, end, 10)
    _add(inputs, cursor, target, Role.REQUEST.value, Kind.URL.value, STRING_ESCAPES)
    _read_client(text, (start, time[0] - 2), line, inputs, cursor)
    _read_tail(text, (status_end, end), line, inputs, cursor)
    return True


@kernel
def _is_url(text: Bytes, start: int, end: int) -> bool:
    """`/path`, `?query`, `https://host/path` or `host.example/path`"""
    host_end = skip(text, start, end, chars.ALPHANUMERIC | chars.JOINER)
    following = peek(text, host_end, end)
    is_host = host_end == start or find(text, start, host_end, chars.DOT) < host_end
    is_path = is_host and (following == chars.SLASH or following == chars.QUESTION)
    is_text = not chars.traits_of(text, start, end) & chars.CONTROL
    return is_text and (is_path or skip_origin(text, start, end) > start)


@kernel
def _read_line(text: Bytes, whole: Span, line: Line, inputs: Array, cursor: Cursor) -> int:
    start, end = whole
    if start == end:
        return Format.BLANK.value
    if _read_access(text, whole, line, inputs, cursor):
        return Format.ACCESS.value
    if _is_url(text, start, end):
        _note(line.target, whole)
        _add(inputs, cursor, whole, Role.REQUEST.value, Kind.URL.value, 0)
        return Format.URL.value
    _add(inputs, cursor, whole, Role.RAW.value, Kind.TEXT.value, 0)
    return Format.UNPARSED.value


@entry_point
def parse_lines(text: Bytes, cursors: Array, lines: Array, inputs: Array) -> None:
    """Go on from the cursor's position until the text ends or the zeroed `lines` are full."""
    cursor: Cursor = cursors[0]
    cursor.lines = cursor.inputs = 0
    while cursor.position < len(text) and cursor.lines < len(lines):
        end = find(text, cursor.position, len(text), chars.LF)
        line: Line = lines[cursor.lines]
        whole = chars.trim(text, cursor.position, end)
        line.start = cursor.position
        _note(line.whole, whole)
        line.format = _read_line(text, whole, line, inputs, cursor)
        cursor.position, cursor.lines = end + 1, cursor.lines + 1
