"""The words of GCNXSS as published, for the `paper` preset.

They are quoted strings, `http://u`, `</tag>`, `<tag` or `<tag>`, `name=`, `name(`, `)`, `>` and
runs of letters and digits. All other punctuation is dropped.
"""

from bartizan.native.jit import inlined, kernel
from bartizan.native.records import Bytes
from bartizan.web.payload import chars
from bartizan.web.payload.chars import peek, skip
from bartizan.web.payload.split.urls import skip_origin
from bartizan.web.payload.words import (
    GENERAL,
    KEY_SEED,
    LETTERS,
    MAX_WORDS,
    Word,
    Words,
    extend_key,
    hash_run,
)

_URL_KEY = 1
_LETTER_H = ord("h")  # looking for it first spares most words a call


@inlined
def _skip_url(text: Bytes, at: int, end: int) -> int:
    after = skip_origin(text, at, end) if text[at] | 0x20 == _LETTER_H else at
    return skip(text, after, end, chars.PLAIN | chars.SLASHED) if after > at else at


@kernel
def _word_end(text: Bytes, at: int, end: int) -> int:
    """The end of the word at `at`, or `at` if none starts there."""
    byte = text[at]
    if byte == chars.QUOTE or byte == chars.APOSTROPHE:
        closing = chars.find(text, at + 1, end, byte + 0)
        return closing + 1 if closing < end else at
    if byte == chars.CLOSE_PAREN or byte == chars.GREATER:
        return at + 1
    is_tag = byte == chars.LESS
    name = at + is_tag + (is_tag and peek(text, at + 1, end) == chars.SLASH)
    name_end = skip(text, name, end, chars.ALPHANUMERIC)
    if name_end == name:
        return at
    following = peek(text, name_end, end)
    if is_tag:
        return name_end + (following == chars.GREATER)
    return name_end + (following == chars.EQUALS or following == chars.OPEN_PAREN)


@kernel
def _key(text: Bytes, at: int, end: int) -> int:
    key = KEY_SEED
    while at < end:
        after = _skip_url(text, at, end)
        if after > at:
            key = extend_key(key, _URL_KEY)
        elif chars.TRAITS[text[at]] & chars.ALPHANUMERIC:
            key, _, after = hash_run(text, at, end, key)
        else:
            key, after = extend_key(key, GENERAL[text[at]]), at + 1
        at = after
    return key


@kernel
def read_paper_words(text: Bytes, at: int, end: int, batch: Words) -> int:
    """Read a batch of words from `at` on, and return the position after it."""
    batch.size = 0
    while at < end and batch.size < MAX_WORDS:
        after = _skip_url(text, at, end)
        if after == at:
            after = _word_end(text, at, end)
        if after > at:
            word: Word = batch.words[batch.size]
            word.key, word.shape, word.start = _key(text, at, after), LETTERS, at
            batch.size += 1
        at = max(after, at + 1)
    return at
