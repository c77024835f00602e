"""A block of `Name: value` lines, as at the top of a request or of a multipart part."""

from bartizan.native.jit import kernel
from bartizan.native.records import Bytes
from bartizan.payload import chars
from bartizan.payload.chars import Span, equals, find, literal, peek, skip, trim
from bartizan.payload.fields import NO_NAME, Kind, Part, Tree, add_part, add_value

_COOKIE = literal(b"cookie")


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
def add_header(tree: Tree, headers: int, name: Span, value: Span) -> None:
    if equals(tree.text, name, _COOKIE):
        request = tree.fields[headers].parent + 0
        add_part(tree, request, Part.COOKIE.value, value, Kind.COOKIES.value, 0)
    else:
        add_value(tree, headers, name, value, 0)


@kernel
def find_parameter(tree: Tree, header: Span, name: Bytes) -> Span:
    """The value of `; name=value` or `; name="value"` in a header."""
    text = tree.text
    at, end = header
    while at < end and not equals(text, (at, skip(text, at, end, chars.LETTER)), name):
        at = skip(text, find(text, at, end, chars.SEMICOLON) + 1, end, chars.BLANK)
    at = skip(text, find(text, at, end, chars.EQUALS) + 1, end, chars.BLANK)
    if at >= end:
        return NO_NAME
    if peek(text, at, end) == chars.QUOTE:
        return at + 1, chars.find_closing_quote(text, at + 1, end)
    return trim(text, at, find(text, at, end, chars.SEMICOLON))
