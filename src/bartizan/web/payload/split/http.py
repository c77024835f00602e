"""Raw HTTP/1.1 requests."""

from bartizan.native.jit import kernel
from bartizan.native.records import Bytes, Span
from bartizan.web.payload import chars
from bartizan.web.payload.chars import BLANK, contains_any, equals, find, literal, skip, word_list
from bartizan.web.payload.fields import (
    NO_NAME,
    Field,
    Kind,
    RequestPart,
    Tree,
    add_field,
    add_part,
    claim_text,
    span_of,
)
from bartizan.web.payload.split.body import classify_body, declares_form, declares_text
from bartizan.web.payload.split.content import has_many_controls
from bartizan.web.payload.split.files import file_kind, is_page_name
from bartizan.web.payload.split.headers import add_header, ends_headers, find_parameter, read_header
from bartizan.web.payload.split.multipart import split_multipart
from bartizan.web.payload.split.urls import starts_with_pair

_PROTOCOL = literal(b" http/")
_CONTENT_TYPE, _CONTENT_ENCODING = literal(b"content-type"), literal(b"content-encoding")
_TRANSFER_ENCODING, _IDENTITY = literal(b"transfer-encoding"), literal(b"identity")
_MULTIPART, _BOUNDARY = literal(b"multipart/"), literal(b"boundary")
_CHUNKED, _PUT = literal(b"chunked"), literal(b"put ")
_VALUE_TYPES = word_list(b"text/plain", b"json", b"urlencoded")  # APIs take these by PUT too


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
def _may_start_pair(text: Bytes, at: int, end: int) -> bool:
    """Whether `name=` starts at `at`, even if the name is percent-encoded."""
    name_end = skip(text, at, end, chars.PLAIN | chars.PERCENT_ESCAPE)
    return starts_with_pair(text, max(name_end - 1, at), end)


@kernel
def _add_as_form(tree: Tree, request: int, body: Span) -> None:
    """Add a body again as a form, since its Content-Type makes frameworks parse it as one."""
    at, end = body
    while at < end and not _may_start_pair(tree.text, at, end):
        at = find(tree.text, at, end, chars.AMPERSAND) + 1
    if at < end:
        add_part(tree, request, RequestPart.BODY.value, (at, end), Kind.FORM.value, 0)


@kernel
def _put_file_name(text: Bytes, request_line: Span) -> Span:
    """The name of the file that the request stores, as `PUT /docs/a.md` does, or nothing."""
    if not chars.starts_with(text, request_line[0], request_line[1], _PUT):
        return NO_NAME
    start, end = find_target(text, request_line[0], request_line[1])
    name = end = find(text, start, end, chars.QUESTION)
    while name > start and text[name - 1] != chars.SLASH:
        name -= 1
    return (name, end) if find(text, name, end, chars.DOT) < end else NO_NAME


@kernel
def _classify(tree: Tree, body: Field, content_type: Span, name: Span) -> None:
    text = tree.text
    classify_body(text, body, content_type)
    is_binary = body.kind == Kind.BINARY.value or body.kind == Kind.FILE.value
    is_value = body.kind == Kind.VALUE.value and not body.escapes
    may_be_binary = is_value and not declares_text(text, content_type)
    tree.has_binary_body = is_binary or (may_be_binary and has_many_controls(text, span_of(body)))
    is_unstructured = is_binary or is_value or body.kind == Kind.WIDE_TEXT.value
    if name[0] < name[1] and is_unstructured and not contains_any(text, content_type, _VALUE_TYPES):
        body.kind = file_kind(text, span_of(body), is_page_name(text, name), content_type)


@kernel
def _add_body(
    tree: Tree, request: int, span: Span, content_type: Span, chunked: bool, name: Span
) -> None:
    text, index = (
        tree.text,
        add_part(tree, request, RequestPart.BODY.value, span, Kind.GROUP.value, 0),
    )
    body: Field = tree.fields[index]
    if chunked:
        _join_chunks(tree, body)
    body.copied = False  # fields under it will point into this text
    boundary = find_parameter(text, content_type, _BOUNDARY)
    is_multipart = chars.starts_with(text, content_type[0], content_type[1], _MULTIPART)
    if is_multipart and boundary[0] < boundary[1]:
        split_multipart(tree, index, span_of(body), boundary)
    else:
        _classify(tree, body, content_type, name)
    if body.kind != Kind.FORM.value and declares_form(text, content_type):
        _add_as_form(tree, request, span_of(body))


@kernel
def split_request(tree: Tree, index: int) -> None:
    """Add the request line, each header and the body."""
    text = tree.text
    at, end = span_of(tree.fields[index])
    at = skip(text, at, end, BLANK)
    line_end = find(text, at, end, chars.LF)
    request_line = chars.trim(text, at, line_end)
    add_field(tree, index, request_line, Kind.REQUEST_LINE.value, 0)
    headers = add_part(tree, index, RequestPart.HEADER.value, NO_NAME, Kind.GROUP.value, 0)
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
        _add_body(tree, index, (at, end), content_type, chunked, _put_file_name(text, request_line))
        tree.complete &= not compressed
