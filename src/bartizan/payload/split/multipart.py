"""multipart/form-data bodies."""

from bartizan.native.jit import kernel
from bartizan.native.records import Bytes
from bartizan.payload import chars
from bartizan.payload.chars import Span, equals, find, literal, starts_with, trim
from bartizan.payload.fields import NO_NAME, Kind, Tree, add_field, add_group, add_value
from bartizan.payload.split.headers import ends_headers, find_parameter, read_header

_DASHES = literal(b"--")
_DISPOSITION = literal(b"content-disposition")
_NAME, _FILENAME = literal(b"name"), literal(b"filename")


@kernel
def _find_delimiter(text: Bytes, at: int, end: int, boundary: Span) -> int:
    """The start of the next line that opens with `--boundary`, or `end`."""
    length = boundary[1] - boundary[0]
    while at < end:
        if starts_with(text, at, end - length, _DASHES):
            matched = 0
            while matched < length and text[at + 2 + matched] == text[boundary[0] + matched]:
                matched += 1
            if matched == length:
                return at
        at = find(text, at, end, chars.LF) + 1
    return end


@kernel
def _add_part(tree: Tree, body: int, at: int, end: int) -> None:
    part, kind = add_group(tree, body, NO_NAME), Kind.VALUE.value
    while at < end:
        name, value, at = read_header(tree, at, end)
        if ends_headers(name, value):
            break
        add_value(tree, part, name, value, 0)
        if equals(tree.text, name, _DISPOSITION):
            field = tree.fields[part]
            field.name_start, field.name_end = find_parameter(tree, value, _NAME)
            filename = find_parameter(tree, value, _FILENAME)
            add_value(tree, part, name, filename, 0)
            if filename[0] < filename[1]:
                kind = Kind.CONTENT.value
    add_field(tree, part, trim(tree.text, min(at, end), end), kind, 0)


@kernel
def split_multipart(tree: Tree, body: int, span: Span, boundary: Span) -> None:
    at, end = span
    delimiter = _find_delimiter(tree.text, at, end, boundary)
    add_value(tree, body, NO_NAME, trim(tree.text, at, delimiter), 0)  # the preamble
    while delimiter < end:
        at = delimiter + len(_DASHES) + boundary[1] - boundary[0]
        line_end = find(tree.text, at, end, chars.LF)
        add_value(tree, body, NO_NAME, trim(tree.text, at, line_end), 0)
        delimiter = _find_delimiter(tree.text, line_end + 1, end, boundary)
        _add_part(tree, body, line_end + 1, delimiter)
