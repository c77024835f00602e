"""Text in base64: a whole value, the parts of a JSON Web Token, a data: URL, or a quoted string."""

from bartizan.native.jit import kernel
from bartizan.native.records import Bytes
from bartizan.payload import chars
from bartizan.payload.chars import BASE64_VALUES, literal, peek
from bartizan.payload.fields import MAX_LAYERS, Field, Kind, Tree, add_field, reserve_text, span_of

_DATA_URL = literal(b"data:")


@kernel
def _decode(tree: Tree, index: int, at: int, end: int) -> int:
    """Add the run at `at` as a field, and return the position after it."""
    text, start = tree.text, reserve_text(tree, end - at)
    if start < 0:
        return end
    written, bits, count = start, 0, 0
    while at < end and (BASE64_VALUES[text[at]] >= 0 or chars.is_line_break(text[at])):
        if BASE64_VALUES[text[at]] >= 0:
            bits, count = (bits & 0xFF) << 6 | BASE64_VALUES[text[at]], count + 6
        if count >= 8:
            count -= 8
            text[written] = bits >> count & 0xFF
            written += 1
        at += 1
    tree.text_size = written  # the rest of what was reserved is given back
    field: Field = tree.fields[add_field(tree, index, (start, written), Kind.CONTENT.value, 0)]
    field.layers += 1
    return at


@kernel
def _next_opening(text: Bytes, at: int, end: int) -> int:
    """The position after the next quote or comma."""
    while at < end and not chars.TRAITS[text[at]] & chars.QUOTATION and text[at] != chars.COMMA:
        at += 1
    return at + 1


@kernel
def split_base64(tree: Tree, index: int) -> None:
    text, field = tree.text, tree.fields[index]
    at, end = span_of(field)
    has_more = field.traits & chars.QUOTATION or chars.starts_with(text, at, end, _DATA_URL)
    while at < end:
        if not chars.opens_base64_text(text, at, end):
            at = _next_opening(text, at, end) if has_more else end
        elif field.layers < MAX_LAYERS:
            at = _decode(tree, index, at, end)
            at = at + 1 if peek(text, at, end) == chars.DOT else _next_opening(text, at, end)
        else:
            tree.complete, at = False, end
