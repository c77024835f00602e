"""Build the tree of one input: split first, then decode, and split again what that reveals."""

from bartizan.native.jit import inlined, kernel
from bartizan.web.payload import chars
from bartizan.web.payload.context import set_context
from bartizan.web.payload.decode import DISGUISES, MAX_PASSES, unescape
from bartizan.web.payload.fields import MAX_LAYERS, NO_NAME, Field, Kind, Tree, add_uncut, span_of
from bartizan.web.payload.split.base64 import mask_base64_slashes, split_base64
from bartizan.web.payload.split.binary import split_binary
from bartizan.web.payload.split.content import is_wide
from bartizan.web.payload.split.files import holds_script
from bartizan.web.payload.split.filler import add_without_filler
from bartizan.web.payload.split.http import find_target, split_request
from bartizan.web.payload.split.json import looks_like_json, split_json
from bartizan.web.payload.split.urls import (
    add_quoted_cookies,
    is_plain_path,
    looks_like_url,
    split_pairs,
    split_url,
)
from bartizan.web.payload.split.xml import split_xml

_BYTE_ORDER_MARK = 0xFE  # and 0xFF. UTF-8 has neither.


@kernel
def _nested_kind(tree: Tree, field: Field) -> int:
    start, end = span_of(field)
    if looks_like_json(tree.text, start, end):
        return Kind.JSON.value
    return Kind.URL.value if looks_like_url(tree.text, start, end) else Kind.VALUE.value


@kernel
def decode_fully(tree: Tree, field: Field) -> None:
    """Decode until nothing changes, or until a value turns out to hold a URL or JSON."""
    for _ in range(MAX_PASSES + 1):
        if field.kind == Kind.VALUE.value and field.layers < MAX_LAYERS:
            field.kind = _nested_kind(tree, field)
            if field.kind != Kind.VALUE.value:
                field.layers += 1
                return
        if not unescape(tree, field, DISGUISES):
            return
    tree.complete = False


@kernel
def _mark_for_scoring(tree: Tree, field: Field) -> None:
    """Plain text is scored only if it is the request's own path, or may name a target."""
    text, (start, end) = tree.text, span_of(field)
    if field.kind == Kind.PATH.value:
        is_plain, is_target = is_plain_path(text, start, end), not field.layers
    else:
        is_plain = not field.traits & ~(chars.PLAIN | chars.WIDE_FORM)
        is_plain = is_plain and not chars.opens_with_dots(text, start, end)
        is_target = is_plain and chars.may_name_target(text, start, end)
    field.scored = not is_plain or is_target
    field.is_plain |= is_plain


@inlined
def _split(tree: Tree, index: int) -> bool:
    """Add the field's children, and return False if the field must also be scored uncut."""
    field: Field = tree.fields[index]
    # A tag can span several pieces, as in `a=<img src=x&b=1 onerror=f()>`.
    no_markup = not field.traits & chars.MARKUP
    if field.kind == Kind.URL.value:
        split_url(tree, index)
    elif field.kind == Kind.JSON.value:
        # A value may be echoed whole; a body is parsed first.
        return split_json(tree, index) and (no_markup or field.layers == 0)
    elif field.kind == Kind.XML.value:
        return split_xml(tree, index)
    elif field.kind == Kind.REQUEST.value:
        split_request(tree, index)
    elif field.kind == Kind.BINARY.value:
        split_binary(tree, index)
    elif field.kind >= Kind.FILE.value:
        return not holds_script(tree.text, field)
    else:
        cookies = field.kind == Kind.COOKIES.value
        split_pairs(tree, index, chars.SEMICOLON if cookies else chars.AMPERSAND)
        if cookies and field.traits & chars.BACKSLASH_ESCAPE:
            add_quoted_cookies(tree, index)
        return no_markup
    return True


@kernel
def unwrap(tree: Tree, field: Field) -> None:
    """Undo what the enclosing syntax did to the field."""
    start, end = span_of(field)
    field.traits = chars.traits_of(tree.text, start, end)
    unescape(tree, field, field.escapes + 0)
    if field.kind == Kind.REQUEST_LINE.value:
        start, end = span_of(field)
        field.start, field.end = find_target(tree.text, start, end)
        start, end = span_of(field)
        field.kind, field.traits = Kind.URL.value, chars.traits_of(tree.text, start, end)


@kernel
def _convert_wide_text(tree: Tree, field: Field) -> None:
    """Leave the ASCII of UTF-16 or UTF-32, without the byte-order mark."""
    unescape(tree, field, chars.NUL_PADDING)
    start, end = span_of(field)
    while start < end and tree.text[start] >= _BYTE_ORDER_MARK:
        start += 1
    field.start = start
    if field.kind == Kind.WIDE_TEXT.value:
        field.kind = Kind.VALUE.value


@inlined
def _expand_field(tree: Tree, index: int) -> None:
    """Decode one field, and either mark it for scoring or add its children."""
    field: Field = tree.fields[index]
    pieces = tree.size
    if field.kind != Kind.REQUEST.value and field.kind != Kind.QUERY.value:
        unwrap(tree, field)
    else:  # a request or query is never escaped as a whole, and its traits are not needed
        field.traits = 0
    if field.kind >= Kind.WIDE_TEXT.value and is_wide(tree.text, span_of(field)):
        _convert_wide_text(tree, field)
    if field.kind < Kind.GROUP.value:
        decode_fully(tree, field)
    if field.kind < Kind.GROUP.value:
        _mark_for_scoring(tree, field)
        add_without_filler(tree, index)
        if field.kind != Kind.PATH.value:
            split_base64(tree, index)
            mask_base64_slashes(tree, field)
    elif not _split(tree, index):
        add_uncut(tree, index, NO_NAME, span_of(field), 0, pieces)


@inlined
def split_input(tree: Tree) -> None:
    """Expand the root field, and then every field found in it."""
    index = 0
    while index < tree.size:
        set_context(tree, tree.fields[index])
        if tree.fields[index].kind != Kind.GROUP.value:
            _expand_field(tree, index)
        index += 1
