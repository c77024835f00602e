"""Raw HTTP/1.1 requests."""

from bartizan.native.jit import kernel
from bartizan.native.records import Bytes
from bartizan.payload import chars
from bartizan.payload.chars import BLANK, Span, equals, find, literal, search, skip
from bartizan.payload.decode import STRING_ESCAPES
from bartizan.payload.fields import (
    NO_NAME,
    Field,
    Kind,
    Part,
    Tree,
    add_field,
    add_part,
    claim_text,
    span_of,
)
from bartizan.payload.split.headers import add_header, ends_headers, find_parameter, read_header
from bartizan.payload.split.json import looks_like_json
from bartizan.payload.split.multipart import split_multipart
from bartizan.payload.split.urls import starts_with_pair

_PROTOCOL = literal(b" http/")
_CONTENT_TYPE, _CONTENT_ENCODING = literal(b"content-type"), literal(b"content-encoding")
_TRANSFER_ENCODING, _IDENTITY = literal(b"transfer-encoding"), literal(b"identity")
_BOUNDARY, _URLENCODED = literal(b"boundary"), literal(b"urlencoded")
_CHUNKED, _XML, _BOM = literal(b"chunked"), literal(b"xml"), literal(b"\xef\xbb\xbf")


@kernel
def find_target(text: Bytes, start: int, end: int) -> Span:
    """The target in `METHOD target HTTP/1.1`. It may hold spaces, and may stand alone."""
    method_end = skip(text, start, end, chars.LETTER | chars.JOINER)
    if chars.peek(text, method_end, end) == chars.SPACE:
        start = method_end + 1
    version = end
    while version > start and chars.TRAITS[text[version - 1]] & (chars.DIGIT | chars.JOINER):
        version -= 1
    protocol = version - len(_PROTOCOL)
    if protocol >= start and chars.starts_with(text, protocol, end, _PROTOCOL):
        end = protocol
    return start, end


@kernel
def _join_chunks(tree: Tree, body: Field) -> None:
    """Undo chunked transfer coding, as far as it is well formed; the rest is kept as it is."""
    text = tree.text
    at, end = span_of(body)
    start = written = claim_text(tree, body)
    if start < 0:
        return
    while at < end:
        size, digits_end = chars.read_number(text, at, end, 16)
        data = find(text, digits_end, end, chars.LF) + 1
        if digits_end == at or skip(text, digits_end, end, BLANK) < min(data, end):
            # A chunk extension is legal, so the server may join what is left apart here.
            tree.complete &= chars.peek(text, digits_end, end) != chars.SEMICOLON
            size, data = end - at, at
        data_end = min(data + size, end)
        for position in range(data, data_end):
            text[written] = text[position]
            written += 1
        at = skip(text, data_end, end, BLANK)
    body.start, body.end = start, written


@kernel
def _declares(text: Bytes, content_type: Span, word: Bytes) -> bool:
    return search(text, content_type[0], content_type[1], word) < content_type[1]


@kernel
def _body_kind(text: Bytes, body: Span, content_type: Span) -> int:
    """Content decides where it can, since clients mislabel bodies."""
    start, end = body
    is_text = not chars.traits_of(text, start, min(start + 8, end)) & chars.CONTROL
    if is_text and looks_like_json(text, start, end):
        return Kind.JSON.value
    if _declares(text, content_type, _URLENCODED):
        return Kind.FORM.value
    if is_text and _declares(text, content_type, _XML):
        return Kind.XML.value
    return Kind.FORM.value if starts_with_pair(text, start, end) else Kind.CONTENT.value


@kernel
def _may_start_pair(text: Bytes, at: int, end: int) -> bool:
    """Also where the name is percent-encoded."""
    name_end = skip(text, at, end, chars.PLAIN | chars.PERCENT_ESCAPE)
    return starts_with_pair(text, max(name_end - 1, at), end)


@kernel
def _add_as_form(tree: Tree, request: int, body: Span) -> None:
    """A body that is declared a form is parsed as one, whatever else it looks like."""
    at, end = body
    while at < end and not _may_start_pair(tree.text, at, end):
        at = find(tree.text, at, end, chars.AMPERSAND) + 1
    if at < end:
        add_part(tree, request, Part.BODY.value, (at, end), Kind.FORM.value, 0)


@kernel
def _add_body(tree: Tree, request: int, span: Span, content_type: Span, chunked: bool) -> None:
    index = add_part(tree, request, Part.BODY.value, span, Kind.GROUP.value, 0)
    body: Field = tree.fields[index]
    if chunked:
        _join_chunks(tree, body)
    body.copied = False  # fields under it will point into this text
    start, end = span_of(body)
    body.start += len(_BOM) * chars.starts_with(tree.text, start, end, _BOM)
    boundary = find_parameter(tree, content_type, _BOUNDARY)
    if boundary[0] < boundary[1]:
        split_multipart(tree, index, span_of(body), boundary)
    else:
        body.kind = _body_kind(tree.text, span_of(body), content_type)
    if body.kind == Kind.CONTENT.value and tree.text[body.start] == chars.QUOTE:
        body.escapes = STRING_ESCAPES  # a string alone is JSON too
    if body.kind != Kind.FORM.value and _declares(tree.text, content_type, _URLENCODED):
        _add_as_form(tree, request, span_of(body))


@kernel
def split_request(tree: Tree, index: int) -> None:
    text = tree.text
    at, end = span_of(tree.fields[index])
    at = skip(text, at, end, BLANK)
    line_end = find(text, at, end, chars.LF)
    add_field(tree, index, chars.trim(text, at, line_end), Kind.REQUEST_LINE.value, 0)
    headers = add_part(tree, index, Part.HEADER.value, NO_NAME, Kind.GROUP.value, 0)
    tree.fields[headers].repeats = True
    at, content_type, chunked, compressed = line_end + 1, NO_NAME, False, False
    while at < end:
        name, value, at = read_header(tree, at, end)
        if ends_headers(name, value):
            break
        add_header(tree, headers, name, value)
        if equals(text, name, _CONTENT_TYPE):
            content_type = value
        if equals(text, name, _TRANSFER_ENCODING) and equals(text, value, _CHUNKED):
            chunked = True
        elif equals(text, name, _TRANSFER_ENCODING) or equals(text, name, _CONTENT_ENCODING):
            compressed |= not equals(text, value, _IDENTITY)
    if skip(text, at, end, BLANK) < end:
        _add_body(tree, index, (at, end), content_type, chunked)
        tree.complete &= not compressed
