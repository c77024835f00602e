"""Classes of characters, in which letters and spaces of any script count."""

import string

import numpy as np

from bartizan.native.jit import kernel
from bartizan.native.records import Array, Bytes
from bartizan.native.utf8 import character_at, is_alphanumeric, is_space

# The first two are set for characters outside ASCII too.
WORD, SPACE, UPPER, LOWER, DIGIT, HEX = (1 << bit for bit in range(6))
IN_NAME, IN_PARAMETER, IN_SHOWN_NAME, IN_CREDENTIALS, IN_SLUG, IN_STEP = (
    WORD | 1 << bit for bit in range(6, 12)
)
IN_TOKEN, IN_SEGMENT, ENDS_HOST = (1 << bit for bit in range(12, 15))
LETTER = UPPER | LOWER


def _class_table() -> Array:
    word = string.ascii_letters + string.digits + "_"
    members = {
        WORD: word,
        SPACE: "".join(filter(str.isspace, map(chr, range(128)))),
        UPPER: string.ascii_uppercase,
        LOWER: string.ascii_lowercase,
        DIGIT: string.digits,
        HEX: string.hexdigits,
        IN_NAME ^ WORD: ".$[]-",
        IN_PARAMETER ^ WORD: ".$%+[]-",
        IN_SHOWN_NAME ^ WORD: ".,:$@[]% -",
        IN_CREDENTIALS ^ WORD: "+/.=-",
        IN_SLUG ^ WORD: "-",
        IN_STEP ^ WORD: ".=-",
        IN_TOKEN: word + "-",
        IN_SEGMENT: word + ".:=~-",
        ENDS_HOST: "/?#",
    }
    table = np.zeros(256, np.int32)
    for bit, characters in members.items():
        table[list(characters.encode())] |= bit
    return table


CLASSES = _class_table()


@kernel
def is_in(text: Bytes, at: int, end: int, classes: int) -> bool:
    """Whether there is a character at `at`, and it is in one of the classes."""
    if at >= end:
        return False
    byte = text[np.uint64(at)]
    if byte < 0x80:
        return bool(CLASSES[byte] & classes)
    code = character_at(text, at)
    return bool(classes & (WORD * is_alphanumeric(code) | SPACE * is_space(code)))


@kernel
def skip(text: Bytes, at: int, end: int, classes: int) -> int:
    """The position of the next character that is in none of the classes, or `end`."""
    while at < end:
        byte = text[np.uint64(at)]
        if not CLASSES[byte] & classes and (byte < 0x80 or not is_in(text, at, end, classes)):
            break
        at += 1
    return at
