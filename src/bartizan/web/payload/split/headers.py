"""A block of `Name: value` lines, as at the top of a request or of a multipart part."""

from bartizan.native.jit import kernel
from bartizan.native.records import Bytes, Span
from bartizan.web.payload import chars
from bartizan.web.payload.chars import (
    contains_any,
    equals,
    find,
    literal,
    peek,
    skip,
    starts_with,
    trim,
    word_list,
)
from bartizan.web.payload.decode import HEADER_ESCAPES
from bartizan.web.payload.fields import NO_NAME, Kind, RequestPart, Tree, add_part, add_value
from bartizan.web.payload.split.base64 import decode_leniently

_COOKIE, _BASIC = literal(b"cookie"), literal(b"basic")
_AUTHORIZATION, _URLSAFE = literal(b"authorization"), word_list(b"-", b"_")


@kernel
def _is_folded(text: Bytes, at: int, end: int) -> bool:
    """Whether the line at `at` continues the header above it."""
    return peek(text, at, end) == chars.SPACE or peek(text, at, end) == chars.TAB


@kernel
def read_header(tree: Tree, at: int, end: int) -> tuple[Span, Span, int]:
    """Return a line's name and value, and where the next line starts.

    A line that is no header is all value. The empty line that ends a block has neither.
    """
    line_end = find(tree.text, at, end, chars.LF)
    colon = find(tree.text, at, line_end, chars.COLON)
    named = colon > at and skip(tree.text, at, colon, chars.PLAIN) == colon
    if named and peek(tree.text, colon, line_end) == chars.COLON:
        while _is_folded(tree.text, line_end + 1, end):
            line_end = find(tree.text, line_end + 1, end, chars.LF)
        return (at, colon), trim(tree.text, colon + 1, line_end), line_end + 1
    return NO_NAME, trim(tree.text, at, line_end), line_end + 1


@kernel
def ends_headers(name: Span, value: Span) -> bool:
    return name[0] == name[1] and value[0] == value[1]


@kernel
def _add_credentials(tree: Tree, headers: int, name: Span, encoded: Span) -> None:
    """Add the user and password of Basic authentication.

    Python's decoder skips bytes outside the base64 alphabet, and Node's reads `-` and `_` as
    letters, so text with those two is decoded both ways.
    """
    for urlsafe in range(1 + contains_any(tree.text, encoded, _URLSAFE)):
        start, end = decode_leniently(tree, encoded, urlsafe == 1)
        colon = find(tree.text, start, end, chars.COLON)
        add_value(tree, headers, name, (start, colon), 0)
        add_value(tree, headers, name, (min(colon + 1, end), end), 0)


@kernel
def add_header(tree: Tree, headers: int, name: Span, value: Span) -> None:
    """Add a header's value, and the cookies or credentials inside it."""
    text, (start, end) = tree.text, value
    if equals(text, name, _COOKIE):
        request = tree.fields[headers].parent + 0
        add_part(tree, request, RequestPart.COOKIE.value, value, Kind.COOKIES.value, 0)
        return
    add_value(tree, headers, name, value, 0)
    if not equals(text, (max(name[0], name[1] - len(_AUTHORIZATION)), name[1]), _AUTHORIZATION):
        return
    if starts_with(text, start, end, _BASIC):
        _add_credentials(tree, headers, name, (start + len(_BASIC), end))
    opening = find(text, start, end, chars.QUOTE)
    while opening < end:  # the user and the other parameters of Digest
        closing = chars.find_closing_quote(text, opening + 1, end)
        add_value(tree, headers, name, (opening + 1, closing), HEADER_ESCAPES)
        opening = find(text, closing + 1, end, chars.QUOTE)


@kernel
def read_parameter(text: Bytes, at: int, end: int) -> tuple[Span, Span, int]:
    """Return the name and value of a header's next `; name=value` or `; name="value"`, and the
    position after them."""
    start = skip(text, find(text, at, end, chars.SEMICOLON) + 1, end, chars.BLANK)
    name = start, skip(text, start, end, chars.PLAIN)
    if peek(text, name[1], end) == chars.STAR:  # filename*, or filename*0* in a continuation
        name = start, skip(text, name[1] + 1, end, chars.DIGIT)
    at = skip(text, name[1] + (peek(text, name[1], end) == chars.STAR), end, chars.BLANK)
    if peek(text, at, end) != chars.EQUALS:
        return name, NO_NAME, at
    at = skip(text, at + 1, end, chars.BLANK)
    if peek(text, at, end) == chars.QUOTE:
        closing = chars.find_closing_quote(text, at + 1, end)
        return name, (at + 1, closing), closing
    after = find(text, at, end, chars.SEMICOLON)
    return name, trim(text, at, after), after


@kernel
def find_parameter(text: Bytes, header: Span, wanted: Bytes) -> Span:
    at, end = header
    while at < end:
        name, value, at = read_parameter(text, at, end)
        if equals(text, name, wanted):
            return value
    return NO_NAME
