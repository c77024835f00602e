"""The text inside binary content, such as an image or a protocol buffer."""

from bartizan.native.jit import kernel
from bartizan.native.records import Bytes
from bartizan.payload import chars
from bartizan.payload.chars import TRAITS, peek
from bartizan.payload.fields import NO_NAME, Field, Tree, add_value, span_of

MIN_RUN = 14  # random bytes hold a few such runs a megabyte
_MAX_PADDING = 3  # UTF-16 and UTF-32 put up to three NULs between ASCII characters
_BINARY_SHARE = 32
_MIN_CONTROLS = 8
_SHORT = 128  # so little noise does not confuse the network


@kernel
def is_binary(tree: Tree, field: Field) -> bool:
    """Stray or repeated control bytes do not make text binary; one in 32, scattered, does."""
    start, end = span_of(field)
    if not field.traits & chars.CONTROL or (
        end - start < _SHORT and not field.traits & chars.NUL_PADDING
    ):
        return False
    controls = 0
    for at in range(start + 1, end):
        byte = tree.text[at]
        controls += (TRAITS[byte] & chars.CONTROL != 0) & (byte != tree.text[at - 1])
    return controls >= max(_MIN_CONTROLS, (end - start) // _BINARY_SHARE)


@kernel
def _skip_letter(text: Bytes, at: int, end: int) -> int:
    """The position after a two- or three-byte UTF-8 character, or `at`."""
    after = at + (3 if text[at] >= 0xE0 else 2)
    follows = peek(text, at + 1, end) >> 6 == 2 and peek(text, after - 1, end) >> 6 == 2
    return after if follows and 0xC2 <= text[at] < 0xF0 else at


@kernel
def split_binary(tree: Tree, index: int) -> None:
    """Add each run of text that has enough printable ASCII."""
    start, end = span_of(tree.fields[index])
    at, printable, padding = start, 0, 0
    while at <= end:
        byte, after = tree.text[at] if at < end else 0xFF, _skip_letter(tree.text, at, end)
        if byte == chars.NUL and padding < _MAX_PADDING:
            padding += 1
        elif not TRAITS[byte] & (chars.CONTROL | chars.FOREIGN):
            printable, padding = printable + 1, 0
        elif after == at:
            if printable >= MIN_RUN:
                add_value(tree, index, NO_NAME, (start, at), chars.NUL_PADDING)
            start, printable = at + 1, 0
        at = max(after, at + 1)
