"""The strings inside a binary message, such as a protocol buffer."""

from bartizan.native.jit import kernel
from bartizan.web.payload import chars
from bartizan.web.payload.chars import TRAITS
from bartizan.web.payload.fields import NO_NAME, Tree, add_value, span_of
from bartizan.web.payload.split.content import skip_character

MIN_RUN = 14  # random bytes hold a few such runs a megabyte
_MAX_PADDING = 3  # UTF-16 and UTF-32 put up to three NULs between ASCII characters


@kernel
def split_binary(tree: Tree, index: int) -> None:
    """Add each run of text that has enough printable ASCII."""
    start, end = span_of(tree.fields[index])
    at, printable, padding = start, 0, 0
    while at <= end:
        byte, after = tree.text[at] if at < end else 0xFF, skip_character(tree.text, at, end)
        if byte == chars.NUL and padding < _MAX_PADDING:
            padding += 1
        elif not TRAITS[byte] & (chars.CONTROL | chars.FOREIGN):
            printable, padding = printable + 1, 0
        elif after == at:
            if printable >= MIN_RUN:
                add_value(tree, index, NO_NAME, (start, at), chars.NUL_PADDING)
            start, printable = at + 1, 0
        at = max(after, at + 1)
