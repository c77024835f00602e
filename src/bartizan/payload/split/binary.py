"""The text inside binary content, such as an image or a protocol buffer."""

from bartizan.native.jit import kernel
from bartizan.payload import chars
from bartizan.payload.chars import TRAITS
from bartizan.payload.fields import NO_NAME, Field, Tree, add_value, span_of

MIN_RUN = 14  # random bytes hold about one such run of printable ASCII a megabyte
_MAX_PADDING = 3  # UTF-16 and UTF-32 put up to three NULs between ASCII characters
_BINARY_SHARE = 32


@kernel
def is_binary(tree: Tree, field: Field) -> bool:
    """A stray control byte does not make text binary; one in 32 does."""
    if not field.traits & chars.CONTROL:
        return False
    start, end = span_of(field)
    controls = 0
    for at in range(start, end):
        controls += TRAITS[tree.text[at]] & chars.CONTROL != 0
    return end - start >= 2 * MIN_RUN and controls * _BINARY_SHARE >= end - start


@kernel
def split_binary(tree: Tree, index: int) -> None:
    """Add each long run of printable ASCII."""
    start, end = span_of(tree.fields[index])
    printable = padding = 0
    for at in range(start, end + 1):
        byte = tree.text[at] if at < end else 0xFF
        if byte == chars.NUL and padding < _MAX_PADDING:
            padding += 1
        elif TRAITS[byte] & (chars.CONTROL | chars.FOREIGN):
            if printable >= MIN_RUN:
                add_value(tree, index, NO_NAME, (start, at), chars.NUL_PADDING)
            start, printable = at + 1, 0
        else:
            printable, padding = printable + 1, 0
