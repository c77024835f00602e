"""Secrets that have no telling name, and are known by their shape: JSON Web Tokens, card numbers
and tokens in paths. The text may still be encoded, once or twice."""

import numpy as np

from bartizan.native.jit import inlined, kernel
from bartizan.native.records import Array, Bytes, Span
from bartizan.native.utf8 import advance, copy, count_characters
from bartizan.web.payload import chars
from bartizan.web.payload.chars import DIGIT_VALUES, literal, peek, word_list
from bartizan.web.payload.masking import classes
from bartizan.web.payload.masking.classes import CLASSES, DIGIT, LETTER, LOWER, UPPER, is_in, skip

MASK = literal(b"[redacted]")

_CARD, _JWT, _SLASH, _ENCODED_SLASH = 1, 2, 4, 8
_LEAST_JWT_HEADER, _LEAST_JWT_DOTS, _MOST_JWT_DOTS = 11, 2, 4
_LEAST_CARD_DIGITS, _MOST_CARD_DIGITS = 13, 19
_LEAST_SEGMENT, _LONG_SEGMENT, _LETTERS_PER_JOINT = 8, 16, 8
# Links in e-mails name their purpose, and so a shorter or more regular token is known there too.
_PURPOSES = word_list(
    *b"reset recover confirm verif activat invit unsubscribe magic token passw secret hook".split()
)
_PURPOSE_REACH, _LONGEST_SUFFIX, _LONGEST_STEP = 128, 24, 40


def _opening_table() -> Array:
    """For each of the first four places, and each byte, the shapes that may have it there."""
    digits, anything = b"0123456789", bytes(range(256))
    openings = {
        _CARD: (b"23456", digits, digits, digits),
        _JWT: (b"e", b"y", b"AIJ", anything),
        _SLASH: (b"/", anything, anything, anything),
        _ENCODED_SLASH: (b"%", b"2", b"Ff5", anything),
    }
    table = np.zeros((4, 256), np.int8)
    for shape, places in openings.items():
        for place, members in enumerate(places):
            table[place, list(members)] |= shape
    return table


_OPENINGS = _opening_table()


@kernel
def _read_escape(text: Bytes, at: int, end: int) -> tuple[int, int]:
    """Return the byte that %XX or %252X stands for, and the position after it; or -1 and `at`."""
    if peek(text, at, end) != chars.PERCENT:
        return -1, at
    value, after = chars.read_number(text, at + 1, min(at + 3, end), 16)
    if value == chars.PERCENT:
        at = after - 1
        value, after = chars.read_number(text, after, min(after + 2, end), 16)
    return (value, after) if after == at + 3 else (-1, at)


@kernel
def _after_slash(text: Bytes, at: int, end: int) -> int:
    """The position after the slash at `at`, which may be encoded, or else `at`."""
    value, after = _read_escape(text, at, end)
    return after if value == chars.SLASH else at + (peek(text, at, end) == chars.SLASH)


@kernel
def _opens_word(text: Bytes, start: int, at: int, word_classes: int) -> bool:
    """Whether what lies before `at` is no part of a word. The digits of an escape are none."""
    if at == start or not CLASSES[text[at - 1]] & word_classes:
        return True
    if at - start < len("%20") or not CLASSES[text[at - 1]] & CLASSES[text[at - 2]] & classes.HEX:
        return False
    is_twice = at - start >= len("%2520") and _read_escape(text, at - 5, at)[1] == at
    return bool(text[at - 3] == chars.PERCENT or (is_twice and text[at - 5] == chars.PERCENT))


@kernel
def _jwt_end(text: Bytes, at: int, end: int) -> int:
    """The end of the token that starts with "ey" at `at`, or `at`."""
    after = skip(text, at, end, classes.IN_TOKEN)
    if after - at < _LEAST_JWT_HEADER:
        return at
    for dots in range(_MOST_JWT_DOTS):
        value, part = _read_escape(text, after, min(after + 3, end))
        if value != chars.DOT and peek(text, after, end) != chars.DOT:
            return after if dots >= _LEAST_JWT_DOTS else at
        after = skip(text, max(part, after + 1), end, classes.IN_TOKEN)
    return after


@kernel
def _card_end(text: Bytes, at: int, end: int) -> int:
    """The end of the digits at `at`, or of those four and two or three more groups; or `at`."""
    after, found = skip(text, at, min(end, at + _MOST_CARD_DIGITS), DIGIT), at
    if after - at != len("4111"):
        return at if is_in(text, after, end, LETTER | DIGIT) else after
    for group in range(3):
        value, first = _read_escape(text, after, end)
        if peek(text, after, end) in (chars.SPACE, chars.PLUS, chars.DOT, chars.DASH):
            value, first = chars.SPACE, after + 1
        after = skip(text, first, min(end, first + 6), DIGIT)
        if value != chars.SPACE or after - first < 3 or is_in(text, after, end, LETTER | DIGIT):
            break
        found = after if group else at
    return found


@kernel
def _passes_luhn(text: Bytes, at: int, end: int) -> bool:
    count = total = if_one_more = 0  # which digits are doubled depends on how many follow
    while at < end:
        if CLASSES[text[at]] & DIGIT:
            digit, count = np.int64(DIGIT_VALUES[text[at]]), count + 1
            total, if_one_more = if_one_more + int(digit), total + int(2 * digit - 9 * (digit > 4))
        at = max(_read_escape(text, at, end)[1], at + 1)
    return _LEAST_CARD_DIGITS <= count <= _MOST_CARD_DIGITS and total % 10 == 0


@kernel
def _count_odd_joints(first: int, second: int, third: int) -> int:
    """How often `third` ends a run of classes that no word, date or camelCase name has."""
    is_mixed = (second & LETTER and third & DIGIT) or (second & DIGIT and third & LETTER)
    is_lone_upper = first & LOWER and second & UPPER and not third & LOWER
    is_lone_lower = first & UPPER and second & LOWER and third & UPPER
    return bool(is_mixed) + bool(is_lone_upper or is_lone_lower)


@kernel
def _read_segment(text: Bytes, at: int, end: int) -> tuple[int, int, int, bool]:
    """Return a path segment's end, its length, its odd joints, and whether it may be a token."""
    follows_slash = text[at - 1] == chars.SLASH  # then an encoded one is a part of it, as in base64
    length = joints = digits = first = second = 0
    has_dots = False
    while at < end:
        third, after = np.int64(CLASSES[text[at]]), at + 1
        if not third & classes.IN_SEGMENT:
            value, after = _read_escape(text, at, end)
            is_slash = value == chars.SLASH and follows_slash and after == at + 3
            if not is_slash and value != chars.PLUS and value != chars.EQUALS:
                break
        has_dots |= text[at] == chars.DOT and text[at - 1] == chars.DOT
        joints += _count_odd_joints(first, second, int(third))
        digits += third & DIGIT != 0
        at, length, first, second = after, length + 1, second, int(third)
    return at, length, joints, not has_dots and (joints > 0 or digits == length)


@kernel
def _ends_within_two_steps(text: Bytes, at: int, end: int) -> bool:
    """Whether the rest of a word, and at most two short path segments, lead to `end`."""
    after = skip(text, at, end, classes.IN_SLUG)
    if count_characters(text, at, after) > _LONGEST_SUFFIX:
        return False
    for _ in range(2):
        at = _after_slash(text, after, end)
        if at > after:
            after = skip(text, at, end, classes.IN_STEP)
            if not 0 < count_characters(text, at, after) <= _LONGEST_STEP:
                return False
    return after + (peek(text, after, end) == chars.LF) == end


@inlined
def _follows_purpose(text: Bytes, start: int, slash: int) -> bool:
    for at in range(advance(text, slash, start, _PURPOSE_REACH), slash):
        length = chars.prefix_length(text, at, slash, _PURPOSES)
        if length and _ends_within_two_steps(text, at + length, slash):
            return True
    return False


@inlined
def _read_path_token(text: Bytes, span: Span, slash: int, at: int) -> tuple[int, int]:
    """Return where the secret part of the segment at `at` ends, and where the next may start."""
    start, end = span
    after, length, joints, may_be_token = _read_segment(text, at, end)
    if length < _LEAST_SEGMENT:
        return at, at
    is_host = slash - start > 1 and (text[slash - 2], text[slash - 1]) == (chars.COLON, chars.SLASH)
    is_random = joints >= max(3, length // _LETTERS_PER_JOINT) and length >= _LONG_SEGMENT
    if is_host or not may_be_token or not (is_random or _follows_purpose(text, start, slash)):
        return at, after
    for dot in range(after - len(".woff2"), after - len(".js") + 1):  # it tells what was asked for
        is_ending = text[dot] == chars.DOT and is_in(text, dot + 1, after, LETTER)
        if is_ending and skip(text, dot + 1, after, LETTER | DIGIT) == after:
            return dot, after
    return after, after


@kernel
def _mark(text: Bytes, secret: Span, shift: int) -> bool:
    for at in range(*secret):
        text[at + shift] = True
    return secret[0] < secret[1]


@kernel
def mark_shapes(text: Bytes, span: Span, free: int) -> bool:
    """Write at `free` whether each byte of the span is secret, and return whether any is."""
    (start, end), found = span, False
    for offset in range(end - start):
        text[np.uint64(free + offset)] = False
    next_jwt = next_segment = start
    for at in range(start, end - len(_OPENINGS) + 1):
        shapes = _CARD | _JWT | _SLASH | _ENCODED_SLASH
        for place in range(len(_OPENINGS)):
            shapes &= _OPENINGS[place, text[np.uint64(at + place)]]
        if not shapes:
            continue
        if shapes == _CARD and _opens_word(text, start, at, LETTER | DIGIT):
            after = _card_end(text, at, end)
            if after - at >= _LEAST_CARD_DIGITS and _passes_luhn(text, at, after):
                found |= _mark(text, (at, after), free - start)
        elif shapes == _JWT and at >= next_jwt and _opens_word(text, start, at, classes.IN_TOKEN):
            next_jwt = _jwt_end(text, at, end)
            found |= _mark(text, (at, next_jwt), free - start)
        elif shapes >= _SLASH and at >= next_segment:
            first = _after_slash(text, at, end)
            if first > at:
                after, next_segment = _read_path_token(text, span, at, first)
                found |= _mark(text, (first, after), free - start)
    return found


@kernel
def write_mask(text: Bytes, at: int) -> int:
    for place in range(len(MASK)):
        text[at + place] = MASK[place]
    return at + len(MASK)


@kernel
def copy_unmarked(text: Bytes, span: Span, shift: int, opening: int, written: int) -> int:
    """Copy a span with a mask for each run of marked bytes, and return where the copy ends.

    Args:
        shift: How far after a byte its mark lies.
        opening: Where the shown text starts. A run gets its mask there, or where it starts.
    """
    for at in range(*span):
        if not text[np.uint64(at + shift)]:
            text[np.uint64(written)] = text[np.uint64(at)]
            written += 1
        elif at == opening or not text[at + shift - 1]:
            written = write_mask(text, written)
    return written


@kernel
def copy_masking_shapes(text: Bytes, span: Span, written: int, free: int) -> int:
    if mark_shapes(text, span, free):
        return copy_unmarked(text, span, free - span[0], span[0], written)
    return copy(text, span, text, written)
