"""Kernels that copy UTF-8 text, and step through it by characters."""

import numpy as np

from bartizan.native.jit import character_class, kernel
from bartizan.native.records import Bytes, Span

MAX_GROWTH = 3  # each invalid byte may become the three of U+FFFD
_REPLACEMENT = np.frombuffer("\ufffd".encode(), np.uint8)


@character_class
def is_alphanumeric(code: int) -> bool:
    return chr(code).isalnum()


@character_class
def is_space(code: int) -> bool:
    return chr(code).isspace()


@kernel
def is_continuation(byte: int) -> bool:
    return byte & 0xC0 == 0x80


@kernel
def character_at(text: Bytes, at: int) -> int:
    """The code point that the byte at `at` is a part of. The text must be valid."""
    while is_continuation(text[at]):
        at -= 1
    lead = np.int64(text[at])
    trailing = int(lead >= 0xC0) + int(lead >= 0xE0) + int(lead >= 0xF0)
    code = lead & 0x7F >> trailing
    for place in range(trailing):
        code = code << 6 | np.int64(text[at + 1 + place]) & 0x3F
    return int(code)


@kernel
def count_characters(text: Bytes, start: int, end: int) -> int:
    count = 0
    for at in range(start, end):
        count += not is_continuation(text[np.uint64(at)])
    return count


@kernel
def advance(text: Bytes, at: int, limit: int, characters: int) -> int:
    """The position so many characters toward `limit`, which may lie either way, or `limit`."""
    step = 1 if limit > at else -1
    while at != limit and characters:
        at += step
        characters -= at == limit or not is_continuation(text[at])
    return at


@kernel
def copy(source: Bytes, span: Span, target: Bytes, at: int) -> int:
    """Write a span at `at`, and return the position after it."""
    start, end = span
    for offset in range(end - start):  # unsigned indices let LLVM vectorise the loop
        target[np.uint64(at + offset)] = source[np.uint64(start + offset)]
    return at + end - start


@kernel
def is_ascii(text: Bytes, span: Span) -> bool:
    bits = np.uint8(0)
    for at in range(*span):
        bits = np.uint8(bits | text[np.uint64(at)])
    return bool(bits < 0x80)


@kernel
def _read_sequence(text: Bytes, at: int, end: int) -> tuple[int, bool]:
    """Return the end of the longest start of a character at `at`, and whether that is whole."""
    lead = text[at]
    if not 0xC2 <= lead <= 0xF4:
        return at + 1, lead < 0x80
    # The second byte's range rules out overlong forms, surrogates and too large a code point.
    low = 0xA0 if lead == 0xE0 else 0x90 if lead == 0xF0 else 0x80
    high = 0x9F if lead == 0xED else 0x8F if lead == 0xF4 else 0xBF
    whole, at = at + 2 + (lead >= 0xE0) + (lead >= 0xF0), at + 1
    while at < min(whole, end) and low <= text[at] <= high:
        at, low, high = at + 1, 0x80, 0xBF
    return at, at == whole


@kernel
def copy_valid(source: Bytes, span: Span, target: Bytes, at: int) -> int:
    """Like `copy`, with U+FFFD for what is not UTF-8, just as Python's `replace` decodes it."""
    if is_ascii(source, span):
        return copy(source, span, target, at)
    start, end = span
    while start < end:
        after, is_whole = _read_sequence(source, start, end)
        for place in range(after - start if is_whole else len(_REPLACEMENT)):
            target[at] = source[start + place] if is_whole else _REPLACEMENT[place]
            at += 1
        start = after
    return at
