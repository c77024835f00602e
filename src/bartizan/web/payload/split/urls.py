"""URLs, query strings, forms and cookies."""

from bartizan.native.jit import kernel
from bartizan.native.records import Bytes, Span
from bartizan.web.payload import chars
from bartizan.web.payload.chars import PLAIN, find, literal, peek, skip, starts_with, traits_of
from bartizan.web.payload.decode import COOKIE_ESCAPES, FORM_ESCAPES
from bartizan.web.payload.fields import (
    NO_NAME,
    Kind,
    RequestPart,
    Tree,
    add_part,
    add_plain,
    add_uncut,
    add_value,
    span_of,
)

_HTTP, _HTTPS = literal(b"http://"), literal(b"https://")
_AMP, _ESCAPED_DOLLAR = literal(b"amp;"), literal(b"%24")
OPERAND_LENGTH = 32  # bytes of a value that are scored together with its operator


@kernel
def skip_origin(text: Bytes, start: int, end: int) -> int:
    """The position after `http://host:port`, or `start`."""
    if starts_with(text, start, end, _HTTP) or starts_with(text, start, end, _HTTPS):
        return skip(text, find(text, start, end, chars.SLASH) + 2, end, PLAIN)
    return start


@kernel
def skip_name(text: Bytes, at: int, end: int) -> int:
    """The end of an ordinary name, such as `user[0].id`, `ids%5B%5D` or `a$b`."""
    while True:
        at = skip(text, at, end, PLAIN)
        byte, after = peek(text, at, end), at + 1
        if byte == chars.PERCENT:
            byte, after = chars.read_number(text, at + 1, min(at + 3, end), 16)
        if byte != chars.OPEN_BRACKET and byte != chars.CLOSE_BRACKET and byte != chars.DOLLAR:
            return at
        at = after


@kernel
def starts_with_pair(text: Bytes, start: int, end: int) -> bool:
    name_end = skip_name(text, start, end)
    return name_end > start and peek(text, name_end, end) == chars.EQUALS


@kernel
def looks_like_url(text: Bytes, start: int, end: int) -> bool:
    if peek(text, start, end) != chars.SLASH:
        return skip_origin(text, start, end) > start
    return starts_with_pair(text, find(text, start, end, chars.QUESTION) + 1, end)


@kernel
def is_plain_path(text: Bytes, start: int, end: int) -> bool:
    """Whether it is plain names between single slashes, and so stays under the site's root."""
    previous = chars.NUL
    for at in range(start, end):
        byte = text[at]
        doubled = byte == previous and (byte == chars.DOT or byte == chars.SLASH)
        if doubled or chars.TRAITS[byte] & ~(PLAIN | chars.SLASHED):
            return False
        previous = byte
    return True


@kernel
def split_url(tree: Tree, index: int) -> None:
    """Split at the first `?`. A `#` stays in its field: it also starts a comment in SQL."""
    text, field, pieces = tree.text, tree.fields[index], tree.size
    origin, end = span_of(field)
    start = skip_origin(text, origin, end)
    if start < end and text[start] != chars.SLASH and text[start] != chars.QUESTION:
        start = origin  # no plain host, but perhaps a password, which evidence can then recognise
    path_end = find(text, start, end, chars.QUESTION)
    query_start = path_end + 1
    if start == origin and starts_with_pair(text, start, end):  # a bare query string
        path_end = query_start = start
    if start > origin:  # a remote include ends in `?`, which cuts off what the script appends
        is_cut_off = field.layers and query_start == end
        add_plain(tree, index, NO_NAME, (origin, end if is_cut_off else start), 0)
    # In a parameter, a path with no host may name a file, so it is always scored.
    kind = Kind.TEXT.value if field.layers and start == origin else Kind.PATH.value
    is_own_path = not field.layers and path_end > start + 1
    if kind == Kind.TEXT.value or is_own_path or not is_plain_path(text, start, path_end):
        add_part(tree, index, RequestPart.PATH.value, (start, path_end), kind, chars.PERCENT_ESCAPE)
    if query_start < end:
        add_part(tree, index, RequestPart.QUERY.value, (query_start, end), Kind.QUERY.value, 0)
        if field.traits & chars.NOT_IN_URL:
            add_uncut(tree, index, NO_NAME, (start, end), 0, pieces)


@kernel
def _add_irregular_piece(tree: Tree, index: int, owner: Span, piece: Span, escapes: int) -> bool:
    """Add a piece that is no ordinary `name=value`; return whether that left text out."""
    start, end = piece
    equals = find(tree.text, start, end, chars.EQUALS)
    if equals == end:
        add_value(tree, index, owner, piece, escapes)
    else:
        add_value(tree, index, owner, (start, equals), escapes)
        add_value(tree, index, (start, equals), (equals + 1, end), escapes)
    return equals < end


@kernel
def _may_be_operator(text: Bytes, start: int, end: int) -> bool:
    """Whether a name may be code, as `user[$ne]`, `__proto__[x]` and `class.module.x` are."""
    for at in range(start + 1, end):
        is_escaped = text[at] == chars.PERCENT and starts_with(text, at, end, _ESCAPED_DOLLAR)
        if text[at] == chars.DOLLAR or is_escaped:
            return True
    return chars.may_name_target(text, start, end)


@kernel
def split_pairs(tree: Tree, index: int, separator: int) -> None:
    """Split `name=value` pairs.

    A piece that is not such a pair may be the tail of the value before it, as in `a=x&&id` or
    `a=1';drop table t`, so that value is also scored together with the pieces that follow it.
    """
    text = tree.text
    at, end = span_of(tree.fields[index])
    escapes = FORM_ESCAPES if separator == chars.AMPERSAND else chars.PERCENT_ESCAPE
    name, run_start, run_end, pieces = NO_NAME, at, at, tree.size
    while at < end:
        piece_end = find(text, at, end, separator)
        start = at + len(_AMP) if starts_with(text, at, piece_end, _AMP) else at
        start = skip(text, start, piece_end, chars.BLANK)
        equals = skip_name(text, start, piece_end)
        if equals > start and peek(text, equals, piece_end) == chars.EQUALS:
            _add_run(tree, index, name, (run_start, run_end), escapes, pieces)
            name, run_start, run_end, pieces = (start, equals), equals + 1, equals + 1, tree.size
            add_value(tree, index, name, (run_start, piece_end), escapes)
            if _may_be_operator(text, start, equals):
                pair = start, min(piece_end, run_start + OPERAND_LENGTH)
                add_plain(tree, index, name, pair, escapes)
        elif start < piece_end:
            left_out = _add_irregular_piece(tree, index, name, (start, piece_end), escapes)
            if left_out or at > run_start:
                run_end = piece_end
        at = piece_end + 1
    _add_run(tree, index, name, (run_start, run_end), escapes, pieces)


@kernel
def _add_run(tree: Tree, index: int, name: Span, run: Span, escapes: int, pieces: int) -> None:
    if traits_of(tree.text, run[0], run[1]) & ~PLAIN:
        add_uncut(tree, index, name, run, escapes, pieces)


@kernel
def add_quoted_cookies(tree: Tree, index: int) -> None:
    """Add each `name="value"` with its backslash escapes undone."""
    text, (at, end) = tree.text, span_of(tree.fields[index])
    while at < end:
        start = skip(text, at, end, chars.BLANK)
        equals = find(text, start, find(text, start, end, chars.SEMICOLON), chars.EQUALS)
        at = skip(text, equals + 1, end, chars.BLANK)
        if peek(text, equals, end) == chars.EQUALS and peek(text, at, end) == chars.QUOTE:
            value = at + 1, chars.find_closing_quote(text, at + 1, end)
            add_value(tree, index, (start, equals), value, COOKIE_ESCAPES)
            equals = value[1]
        at = find(text, equals, end, chars.SEMICOLON) + 1
