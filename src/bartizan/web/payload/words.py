"""Generalise a field's text and cut it into words.

Case is dropped, and digits inside a name read as `0`. A short number is a word of its own, since
addresses and ports are made of them. Each mark of punctuation is a word, and knows whether it
touches its neighbours, since `<a` opens a tag and `< a` does not.
"""

from typing import Annotated

import numpy as np

from bartizan.native.hash_table import wrapping_product
from bartizan.native.jit import kernel
from bartizan.native.records import Array, Bytes, Int, Long, Span, layout
from bartizan.web.payload import chars
from bartizan.web.payload.chars import TRAITS

# A word that the vocabulary lacks is known by its shape. Punctuation is its own shape.
EDGE = 0  # stands for whatever lies beyond either end of a field
CONTROL, NUMBER, FOREIGN, LETTERS, LONG_LETTERS, MIXED, LONG_MIXED = range(1, 8)
SHAPES = 128
_LONG = 24

MAX_WORDS = 1 << 14  # at once. A longer field is read in batches, so memory stays flat.
GRAMS = 2  # a name's first characters and its last, which tell something of an unknown name
GRAM_BITS = 13
_GRAM_LENGTH = 4
_SHORT_NUMBER, _LONG_NUMBER = 4, 12  # digits. Between these, a number is known by its length.

KEY_SEED = 0x4BF29CE484222325
_KEY_PRIME = 0x100000001B3
_GRAM_PRIME, _GRAM_SHIFT = 0x1E3779B97F4A7C15, np.uint64(64 - GRAM_BITS)


def _general_forms() -> Bytes:
    forms = chars.LOWER.copy()
    forms[TRAITS & chars.DIGIT != 0] = chars.ZERO
    forms[TRAITS & chars.FOREIGN != 0] = 0x80
    forms[TRAITS & chars.CONTROL != 0] = CONTROL
    # A plus is a space to any form parser, and we cannot know how many lie ahead.
    forms[list(b"+\t\v\f")] = chars.SPACE
    forms[chars.CR] = chars.LF
    return forms


GENERAL = _general_forms()


class Word:
    """One token of a field, with the hashes by which the model looks it up."""

    key: Long  # a hash of its general form
    shape: Int
    start: Int
    grams: Annotated[Array, np.uint16, GRAMS]


class Words:
    """One batch of a field's words."""

    words: Annotated[Array, layout(Word), MAX_WORDS]
    size: Long


@kernel
def extend_key(key: int, byte: int) -> int:
    return wrapping_product(key ^ byte, _KEY_PRIME)


@kernel
def hash_run(text: Bytes, at: int, end: int, key: int) -> tuple[int, int, int]:
    """Fold a run of letters and digits into `key`; also return its traits and its end."""
    traits, previous = 0, chars.NUL
    while at < end and TRAITS[text[at]] & chars.ALPHANUMERIC:
        byte = GENERAL[text[at]]
        if byte != chars.ZERO or previous != chars.ZERO:
            key = extend_key(key, byte)
        traits |= TRAITS[byte]
        previous, at = byte, at + 1
    return key, traits, at


@kernel
def _number_key(text: Bytes, start: int, end: int) -> int:
    key = extend_key(KEY_SEED, min(end - start, _LONG_NUMBER))
    for at in range(start, end if end - start <= _SHORT_NUMBER else start):
        key = extend_key(key, text[at] + 0)
    return key


@kernel
def _read_word(text: Bytes, at: int, field: Span) -> tuple[int, int, int]:
    """Return the key, shape and end of the word at `at`."""
    start, end = field
    traits = TRAITS[text[at]]
    if traits & chars.LETTER:
        key, run_traits, after = hash_run(text, at, end, KEY_SEED)
        shape = MIXED if run_traits & chars.DIGIT else LETTERS
        return key, shape + (after - at > _LONG), after
    if traits & chars.DIGIT:  # apart from letters that follow, as SQL reads `1union`
        after = chars.skip(text, at, end, chars.DIGIT)
        return _number_key(text, at, after), NUMBER, after
    if traits & chars.FOREIGN:
        return FOREIGN, FOREIGN, chars.skip(text, at, end, chars.FOREIGN)
    shape = GENERAL[text[at]] + 0
    if shape == chars.LF:
        return shape, shape, chars.skip(text, at, end, chars.BLANK)
    space_before = at > start and GENERAL[text[at - 1]] == chars.SPACE
    space_after = at + 1 < end and GENERAL[text[at + 1]] == chars.SPACE
    return shape + SHAPES * (space_before + 2 * space_after), shape, at + 1


@kernel
def _hash_grams(text: Bytes, word: Word, end: int) -> None:
    """Give a name its n-grams, with their real digits. Any other word gets row 0."""
    first = last = 0
    if LETTERS <= word.shape <= LONG_MIXED:
        last = 1
        for offset in range(min(end - word.start, _GRAM_LENGTH)):
            first = first << 8 | chars.LOWER[text[np.uint64(word.start + offset)]]
            last = last << 8 | chars.LOWER[text[np.uint64(end - 1 - offset)]]
    word.grams[0] = np.uint64(wrapping_product(first, _GRAM_PRIME)) >> _GRAM_SHIFT
    word.grams[1] = np.uint64(wrapping_product(last, _GRAM_PRIME)) >> _GRAM_SHIFT


@kernel
def read_words(text: Bytes, at: int, field: Span, batch: Words) -> int:
    """Read a batch of the field's words from `at` on, and return the position after it."""
    end, size = field[1], 0
    while at < end and size < MAX_WORDS:
        if GENERAL[text[at]] == chars.SPACE:
            at += 1
            continue
        word: Word = batch.words[size]
        word.start = at
        word.key, word.shape, at = _read_word(text, at, field)
        _hash_grams(text, word, at)
        size += 1
    batch.size = size
    return at
