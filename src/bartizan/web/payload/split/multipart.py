"""Multipart bodies: form fields, uploaded files, and the parts of multipart/related."""

from bartizan.native.jit import kernel
from bartizan.native.records import Bytes, Span
from bartizan.web.payload import chars
from bartizan.web.payload.chars import equals, find, literal, starts_with, trim
from bartizan.web.payload.fields import NO_NAME, Field, Kind, Tree, add_field, add_group, add_value
from bartizan.web.payload.split.body import classify_body
from bartizan.web.payload.split.files import file_kind, is_page_name
from bartizan.web.payload.split.headers import (
    ends_headers,
    find_parameter,
    read_header,
    read_parameter,
)

_DASHES = literal(b"--")
_DISPOSITION, _CONTENT_TYPE = literal(b"content-disposition"), literal(b"content-type")
_PLAIN_CHARSETS = chars.word_list(b"utf-8'", b"iso-8859-1'", b"us-ascii'")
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
def _skip_charset(text: Bytes, start: int, end: int) -> int:
    """The position of the name in `charset'language'name`, or `start`."""
    language = find(text, start, end, chars.APOSTROPHE) + 1
    return start if language > end else min(find(text, language, end, chars.APOSTROPHE) + 1, end)


@kernel
def _add_file_names(tree: Tree, part: int, header: Span, disposition: Span) -> tuple[bool, bool]:
    """Add each spelling of an uploaded file's name.

    Return whether every parser would see a file (an empty name makes it a form field), and whether
    that file may be served as a page.
    """
    text, (at, end) = tree.text, disposition
    has_plain_name = may_be_empty = has_page_name = False
    while at < end:
        name, (start, name_end), at = read_parameter(text, at, end)
        if equals(text, name, _FILENAME):
            has_plain_name = True
        elif starts_with(text, name[0], name[1], _FILENAME):
            may_be_empty |= not chars.starts_with_any(text, start, name_end, _PLAIN_CHARSETS)
            start = _skip_charset(text, start, name_end)
        else:
            continue
        add_value(tree, part, header, (start, name_end), 0)
        may_be_empty |= start == name_end
        has_page_name |= is_page_name(text, (start, name_end))
    return has_plain_name and not may_be_empty, has_page_name


@kernel
def _add_part(tree: Tree, body: int, at: int, end: int) -> None:
    text, part = tree.text, add_group(tree, body, NO_NAME)
    content_type, disposition, dispositions = NO_NAME, NO_NAME, 0
    is_file = has_page_name = False
    while at < end:
        name, value, at = read_header(tree, at, end)
        if ends_headers(name, value):
            break
        add_value(tree, part, name, value, 0)
        if equals(text, name, _CONTENT_TYPE):
            content_type = value
        if equals(text, name, _DISPOSITION):
            disposition, dispositions = value, dispositions + 1
            is_file, has_page_name = _add_file_names(tree, part, name, value)
    group: Field = tree.fields[part]
    group.name_start, group.name_end = find_parameter(text, disposition, _NAME)
    span = trim(text, min(at, end), end)
    content: Field = tree.fields[add_field(tree, part, span, Kind.VALUE.value, 0)]
    if is_file and dispositions == 1:
        content.kind = file_kind(text, span, has_page_name, content_type)
    elif not dispositions:  # no form field, but a body of its own, as in multipart/related
        classify_body(text, content, content_type)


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
