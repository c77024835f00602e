"""Base64: decode the text in it as a new field, and keep binary data from scoring as a path."""

from bartizan.native.jit import kernel
from bartizan.native.records import Array, Bytes, Span
from bartizan.web.payload import chars
from bartizan.web.payload.chars import BASE64_VALUES, TRAITS, literal, peek
from bartizan.web.payload.fields import (
    MAX_LAYERS,
    Field,
    Tree,
    add_rewritten,
    reserve_text,
    span_of,
)
from bartizan.web.payload.split.content import content_kind

_DATA_URL = literal(b"data:")
_STANDARD_ALPHABET, _EITHER_ALPHABET = chars.base64_table("+/"), chars.base64_table("+/", "-_")
_IN_BLOB = chars.ALPHANUMERIC | chars.SLASHED | chars.PLUS_ESCAPE
_MIN_BLOB = 60  # the shortest lines that encoders write
_LOWER_PER_UPPER = 4  # a path has more lower-case letters than this for each capital
_CAPITAL_A, _CAPITAL_Z, _SMALL_A = b"AZa"


@kernel
def _decode(tree: Tree, span: Span, alphabet: Array) -> Span:
    """Write what the span's letters of the alphabet stand for, and return that text."""
    text, (start, end) = tree.text, span
    first = written = reserve_text(tree, end - start)
    if first < 0:
        return 0, 0
    bits = count = 0
    for at in range(start, end):
        if alphabet[text[at]] >= 0:
            bits, count = (bits & 0xFF) << 6 | alphabet[text[at]], count + 6
        if count >= 8:
            count -= 8
            text[written] = bits >> count & 0xFF
            written += 1
    return first, written


@kernel
def decode_leniently(tree: Tree, span: Span, urlsafe: bool) -> Span:
    """Decode a span, skipping bytes outside the alphabet, and return the new text's span."""
    return _decode(tree, span, _EITHER_ALPHABET if urlsafe else _STANDARD_ALPHABET)


@kernel
def _skip_letters(text: Bytes, at: int, end: int) -> int:
    while at < end and (BASE64_VALUES[text[at]] >= 0 or chars.is_line_break(text[at])):
        at += 1
    return at


@kernel
def _next_opening(text: Bytes, at: int, end: int) -> int:
    """The position after the next quote or comma."""
    while at < end and not TRAITS[text[at]] & chars.QUOTATION and text[at] != chars.COMMA:
        at += 1
    return at + 1


@kernel
def split_base64(tree: Tree, index: int) -> None:
    """Add the text in a whole value, a JSON Web Token, a data: URL or a quoted string."""
    text, field = tree.text, tree.fields[index]
    at, end = span_of(field)
    has_more = field.traits & chars.QUOTATION or chars.starts_with(text, at, end, _DATA_URL)
    while at < end:
        if not chars.opens_base64_text(text, at, end):
            at = _next_opening(text, at, end) if has_more else end
        elif field.layers < MAX_LAYERS:
            start, at = at, _skip_letters(text, at, end)
            decoded = _decode(tree, (start, at), BASE64_VALUES)
            if decoded[0] < decoded[1]:
                add_rewritten(tree, index, decoded, content_kind(text, decoded))
            at = at + 1 if peek(text, at, end) == chars.DOT else _next_opening(text, at, end)
        else:
            tree.complete, at = False, end


@kernel
def _skip_blob(text: Bytes, at: int, end: int) -> int:
    """The end of the long lines of base64 that start at `at`, or `at` if there are none."""
    blob_end = at
    while True:
        line_end, upper, lower = chars.skip(text, at, end, _IN_BLOB), 0, 0
        if line_end - at < _MIN_BLOB:
            return blob_end
        for position in range(at, line_end):
            upper += _CAPITAL_A <= text[position] <= _CAPITAL_Z
            lower += text[position] >= _SMALL_A
        if lower > _LOWER_PER_UPPER * upper:
            return blob_end
        blob_end, at = line_end, chars.skip(text, line_end, end, chars.TAB_OR_BREAK)


@kernel
def _mask_inner_slashes(text: Bytes, start: int, end: int) -> None:
    """Overwrite a blob's slashes with a letter.

    The first and last slash stay, since they may belong to a tag or path around the blob.
    """
    previous = chars.find(text, chars.find(text, start, end, chars.SLASH) + 1, end, chars.SLASH)
    for at in range(previous + 1, end):
        if text[at] == chars.SLASH:
            text[previous], previous = _CAPITAL_A, at


@kernel
def _move_to_copy(tree: Tree, field: Field) -> bool:
    """Give the field a copy of its text that may be altered, if there is room."""
    start, end = span_of(field)
    copy = reserve_text(tree, end - start)
    if copy >= 0:
        for offset in range(end - start):
            tree.text[copy + offset] = tree.text[start + offset]
        field.start, field.end, field.moved_by = copy, copy + end - start, copy - start
    return copy >= 0


@kernel
def mask_base64_slashes(tree: Tree, field: Field) -> None:
    """Read the slashes inside long base64 as letters, or a picture would score as a path.

    All else is still scored, so a payload gains nothing by passing for base64.
    """
    offset, length = 0, field.end - field.start
    while field.traits & chars.SLASHED and offset + _MIN_BLOB <= length:
        start, end = span_of(field)
        after = _skip_blob(tree.text, start + offset, end) - start
        if after == offset:
            after = chars.skip(tree.text, start + offset, end, _IN_BLOB) - start
        elif field.moved_by or _move_to_copy(tree, field):
            _mask_inner_slashes(tree.text, field.start + offset, field.start + after)
        offset = after + 1
