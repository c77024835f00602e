"""The common and combined formats of nginx and Apache, with whatever stands before or after them.

client ident user [time] "request" status size "referer" "agent" "forwarded for" extra
"""

from bartizan.native.jit import kernel
from bartizan.native.records import Array, Bytes, Span
from bartizan.web.logs.parse.line import (
    Cursor,
    Line,
    Role,
    add,
    set_span,
    split_request_line,
    store_forwarded,
    store_size,
)
from bartizan.web.payload import chars
from bartizan.web.payload.chars import BLANK, PLAIN, find, literal, peek, skip, starts_with
from bartizan.web.payload.decode import STRING_ESCAPES
from bartizan.web.payload.fields import Kind
from bartizan.web.payload.split.urls import is_plain_path

_TIME_START, _TIME_END, _IDENT = literal(b" ["), literal(b'] "'), literal(b" - ")
_NEXT_QUOTED = literal(b'" "')
_MIN_TIME, _MAX_TIME = 10, 40
_MAX_QUOTED_EXTRAS = 8


@kernel
def _find_time(text: Bytes, start: int, end: int) -> Span:
    """Find the time between ` [` and `] "`.

    The client chooses the user name before it, but cannot forge this, since its quotes are escaped.
    """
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
    is_plain = skip(text, start, end, PLAIN | BLANK | chars.SLASHED | chars.PLUS_ESCAPE) == end
    return is_plain and end - start >= _MIN_TIME and skip(text, start, end, chars.DIGIT) > start


@kernel
def _word_start(text: Bytes, start: int, end: int) -> int:
    while end > start and text[end - 1] != chars.SPACE:
        end -= 1
    return end


@kernel
def _find_client_end(text: Bytes, start: int, end: int) -> int:
    """The first ` - ` after an address or host name. A syslog prefix may have others before it,
    and the user name after it is the client's to choose."""
    first = at = chars.search(text, start, end, _IDENT)
    while at < end:
        word = _word_start(text, start, at)
        if min(find(text, word, at, chars.DOT), find(text, word, at, chars.COLON)) < at:
            return at
        at = chars.search(text, at + 1, end, _IDENT)
    return first


@kernel
def _read_client(text: Bytes, head: Span, line: Line, inputs: Array, cursor: Cursor) -> None:
    """Store the client and the user name. A virtual host or other prefix may precede them."""
    start, end = head
    client_end = _find_client_end(text, start, end)
    user = client_end + len(_IDENT)
    if client_end == end:
        user = client_end = find(text, start, end, chars.SPACE)
    client = _word_start(text, start, client_end)
    while client - 2 > start and text[client - 2] == chars.COMMA:  # a list from X-Forwarded-For
        client = _word_start(text, start, client - 1)
    set_span(line, Role.CLIENT.value, (client, client_end))
    first_end = find(text, start, client_end, chars.SPACE)
    if is_plain_path(text, start, first_end):  # the client, or grep's `file:` before it
        start = first_end
    if start < client_end:
        add(inputs, cursor, (start, client_end), Role.EXTRA.value, Kind.TEXT.value, STRING_ESCAPES)
    add(inputs, cursor, (user, end), Role.USER.value, Kind.VALUE.value, STRING_ESCAPES)


@kernel
def _read_tail(text: Bytes, tail: Span, line: Line, inputs: Array, cursor: Cursor) -> None:
    """Store what follows the status: the size, Referer, User-Agent and any extra fields."""
    at, end = tail
    size = min(at + 1, end)
    store_size(text, line, (size, find(text, size, end, chars.SPACE)))
    for place in range(2 + _MAX_QUOTED_EXTRAS):
        at = skip(text, at, end, BLANK | chars.DIGIT | chars.JOINER)
        opening = end if place > _MAX_QUOTED_EXTRAS else find(text, at, end, chars.QUOTE)
        add(inputs, cursor, (at, opening), Role.EXTRA.value, Kind.TEXT.value, STRING_ESCAPES)
        if opening == end:
            return
        quoted = opening + 1, chars.find_closing_quote(text, opening + 1, end)
        # One quoted field alone is not the combined format, and may be anything.
        is_combined = place == 1 or (place == 0 and starts_with(text, quoted[1], end, _NEXT_QUOTED))
        role = Role.REFERER.value + place if is_combined else Role.EXTRA.value
        if is_combined:
            set_span(line, role, quoted)
        if place == 2 and line.spans[Role.AGENT.value, 1] + len(_NEXT_QUOTED) == quoted[0]:
            store_forwarded(
                text, line, inputs, cursor, Role.FORWARDED.value, quoted
            )  # nginx's `main`
        else:
            add(inputs, cursor, quoted, role, Kind.VALUE.value, STRING_ESCAPES)
        at = min(quoted[1] + 1, end)


@kernel
def _find_request_end(text: Bytes, at: int, end: int) -> int:
    """Find the quote that a status follows. Some servers do not escape earlier quotes."""
    while True:
        at = chars.find_closing_quote(text, at, end)
        status_end = skip(text, at + 2, end, chars.DIGIT)
        follows = peek(text, at + 1, end) == chars.SPACE and status_end == at + 5
        if at == end or (follows and (status_end == end or text[status_end] == chars.SPACE)):
            return at
        at += 1


@kernel
def read_combined(text: Bytes, whole: Span, line: Line, inputs: Array, cursor: Cursor) -> bool:
    """Parse a line in the common or combined format, and return whether it is one."""
    start, end = whole
    time = _find_time(text, start, end)
    request = min(time[1] + len(_TIME_END), end)
    request_end = _find_request_end(text, request, end)
    if request_end == end or not _is_time(text, time):
        return False
    target, line.escapes = split_request_line(text, line, (request, request_end)), STRING_ESCAPES
    set_span(line, Role.TIME.value, time)
    set_span(line, Role.TARGET.value, target)
    line.status, status_end = chars.read_number(text, request_end + 2, end, 10)
    add(inputs, cursor, target, Role.TARGET.value, Kind.URL.value, STRING_ESCAPES)
    _read_client(text, (start, time[0] - 2), line, inputs, cursor)
    _read_tail(text, (status_end, end), line, inputs, cursor)
    return True
