"""The tree of fields that one input is split into, and the limits on it.

A field is a span of the tree's text. The input is copied to the start of that text, and decoded
copies are appended after it. Fields are appended too, so the table is its own work queue.
"""

from enum import IntEnum
from typing import Annotated

import numpy as np

from bartizan.native.jit import kernel
from bartizan.native.records import Array, Bool, Bytes, Float, Int, Long, Span, layout
from bartizan.web.payload.chars import (
    PLAIN,
    may_name_target,
    opens_base64_text,
    opens_with_dots,
    traits_of,
)

# Past these, text is left unread and the verdict is incomplete.
MAX_INPUT = 32 << 20
MAX_TEXT = 6 * MAX_INPUT  # the input and its decoded copies
MAX_FIELDS = 1 << 22
# Past these, a field is scored whole instead of being split further.
MAX_LAYERS = 5  # URLs and JSON documents, one inside another
MAX_DEPTH = 128  # objects, arrays and elements

NO_PARENT = -1
NO_NAME = (0, 0)


class Kind(IntEnum):
    """How a field is parsed.

    The order matters: kinds before GROUP are scored, and kinds after it are split. Kinds from
    WIDE_TEXT on may be in UTF-16, and kinds from FILE on are files.
    """

    TEXT = 0  # decoded and scored as it is
    VALUE = 1  # text, unless it turns out to hold a URL or JSON
    PATH = 2
    GROUP = 3  # only lends its name to the fields under it
    URL = 4
    QUERY = 5
    COOKIES = 6
    REQUEST_LINE = 7
    REQUEST = 8
    FORM = 9
    JSON = 10
    XML = 11
    BINARY = 12  # a message such as a protocol buffer, whose strings are values
    WIDE_TEXT = 13  # UTF-16 or UTF-32
    FILE = 14  # to be stored, so it matters only if it holds script
    PAGE = 15  # a file whose name or type may get it served as HTML or XML


class RequestPart(IntEnum):
    """The part of a request that a field is the root of. It starts the field's name."""

    NONE = 0
    PATH = 1
    QUERY = 2
    HEADER = 3
    COOKIE = 4
    BODY = 5


class Field:
    """One piece of an input, such as a parameter's value: its span, name, kind and score."""

    context: Long  # see `context`
    start: Int
    end: Int
    name_start: Int
    name_end: Int
    parent: Int
    depth: Int
    layers: Int  # how many nested URLs, JSON documents or rewritten copies enclose it
    kind: Int
    part: Int
    escapes: Int  # what the enclosing syntax escaped, to be undone first
    traits: Int
    copied: Bool  # its text is its own, so it may be decoded in place
    scored: Bool
    is_plain: Bool  # a name, host or path that cannot break out of anything, but may be a target
    covered: Bool  # it lies within text that is also scored uncut
    repeats: Bool  # a root that is likely to be seen again, such as a log's user agent
    moved_by: Int  # the offset of the altered copy that is scored from the original text, or 0
    # Set by the model, for scored fields:
    logit: Float
    attack: Int
    evidence_start: Int  # counted from `start`
    evidence_end: Int


class Tree:
    """All the fields of one input, and the text that they point into."""

    text: Annotated[Bytes, np.uint8, MAX_TEXT + 64]  # kernels may look a little past a span
    fields: Annotated[Array, layout(Field), MAX_FIELDS + 1]  # the last row absorbs overflow
    text_size: Long
    size: Long
    values: Long  # how many the input has, counting the plain ones that get no row
    depth: Long  # of the deepest field
    complete: Bool
    has_binary_body: Bool
    keeps_plain: Bool  # plain values get rows too, so that they can be searched by name


@kernel
def add_field(tree: Tree, parent: int, span: Span, kind: int, escapes: int) -> int:
    """Append a field, and return its index."""
    index = tree.size
    if index < MAX_FIELDS:
        tree.size += 1
    else:
        tree.complete = False
    field: Field = tree.fields[index]
    field.start, field.end = span
    field.name_start, field.name_end = NO_NAME
    field.parent, field.kind, field.part, field.escapes = (
        parent,
        kind,
        RequestPart.NONE.value,
        escapes,
    )
    field.copied = field.scored = field.covered = field.repeats = field.is_plain = False
    field.depth = field.layers = field.moved_by = 0
    if parent != NO_PARENT:
        above: Field = tree.fields[parent]
        field.depth, field.layers = above.depth + 1, above.layers
        field.covered, tree.depth = above.covered, max(tree.depth, field.depth)
    return index


@kernel
def add_named(tree: Tree, parent: int, name: Span, span: Span, kind: int, escapes: int) -> int:
    index = add_field(tree, parent, span, kind, escapes)
    field: Field = tree.fields[index]
    field.name_start, field.name_end = name
    return index


@kernel
def add_part(tree: Tree, parent: int, part: int, span: Span, kind: int, escapes: int) -> int:
    index = add_field(tree, parent, span, kind, escapes)
    tree.fields[index].part = part
    return index


@kernel
def add_group(tree: Tree, parent: int, name: Span) -> int:
    return add_named(tree, parent, name, NO_NAME, Kind.GROUP.value, 0)


@kernel
def add_value(tree: Tree, parent: int, name: Span, span: Span, escapes: int) -> None:
    """Append a value, unless it is plain and names no target. So most cost no row."""
    text, (start, end) = tree.text, span
    tree.values += 1
    if (
        traits_of(text, start, end) & ~PLAIN
        or opens_base64_text(text, start, end)
        or opens_with_dots(text, start, end)
        or may_name_target(text, start, end)
        or tree.keeps_plain
    ):
        add_named(tree, parent, name, span, Kind.VALUE.value, escapes)


@kernel
def add_plain(tree: Tree, parent: int, name: Span, span: Span, escapes: int) -> None:
    """Append names together with the syntax around them, as in `http://host` or `user[$ne]=1`."""
    tree.fields[add_named(tree, parent, name, span, Kind.TEXT.value, escapes)].is_plain = True


@kernel
def add_uncut(tree: Tree, parent: int, name: Span, span: Span, escapes: int, pieces: int) -> None:
    """Append text to be scored whole, because splitting it may have cut a payload apart.

    The fields from index `pieces` on are its pieces. They will not be scored uncut again, however
    deep they nest, which bounds the work that a crafted input can cause.
    """
    if not tree.fields[parent].covered:
        for index in range(pieces, tree.size):
            tree.fields[index].covered = True
        add_named(tree, parent, name, span, Kind.TEXT.value, escapes)


@kernel
def add_rewritten(tree: Tree, parent: int, span: Span, kind: int) -> None:
    """Append a field whose text was written after `reserve_text`, and free the unused room."""
    tree.text_size = span[1]
    field: Field = tree.fields[add_field(tree, parent, span, kind, 0)]
    field.layers += 1


@kernel
def span_of(field: Field) -> Span:
    # Widened, so that every kernel is compiled for one integer type only.
    return field.start + 0, field.end + 0


@kernel
def reserve_text(tree: Tree, length: int) -> int:
    """Return where so much new text may be written, or -1 if there is no room."""
    if tree.text_size + length > MAX_TEXT:
        tree.complete = False
        return -1
    tree.text_size += length
    return tree.text_size - length


@kernel
def claim_text(tree: Tree, field: Field) -> int:
    """Return where `field` may be rewritten, no longer than it is, or -1 if there is no room."""
    start, end = span_of(field)
    if not field.copied:
        start = reserve_text(tree, end - start)
        field.copied = start >= 0
    return start
