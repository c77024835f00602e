"""Whether a name is secret: whether it holds a listed word, in any case and under any encoding."""

from collections import deque
from collections.abc import Iterable
from typing import Annotated

import numpy as np

from bartizan.errors import InputError
from bartizan.native.jit import inlined, kernel
from bartizan.native.records import Array, Bytes, Long, Span, allocate
from bartizan.native.utf8 import character_at, copy, copy_valid, is_ascii, is_continuation
from bartizan.web.payload import chars
from bartizan.web.payload.chars import TRAITS, peek, starts_with_any, word_list
from bartizan.web.payload.decode import DISGUISES, FORM_ESCAPES, copy_unescaped
from bartizan.web.payload.masking.classes import DIGIT, LOWER, WORD, is_in, skip

_SHORT_WORD = 4
# What a short word runs on into when it is one word of a name, as in `cardnumber` or `pwdhash`.
_NEXT_WORDS = word_list(
    *b"block code conf data digest enc expir field hash hex holder id info key md5 name new no nr "
    b"num old pan plain repeat salt sha str text txt val verif wd".split()
)
_HINTS = ("@", "bearer ", "basic ")  # of credentials with no name
_HINT, _SHORT, _LONG = 1, 2, 4
_MAX_STATES, _SYMBOLS = 1 << 14, 256
_DECODING_PASSES = 4
_KELVIN, _DOTTED_I = "\u212a\u0130"  # their lower cases are in ASCII
_LETTER_S = ord("s")
_ENCODED = chars.PERCENT_ESCAPE | chars.PLUS_ESCAPE | chars.BACKSLASH_ESCAPE | chars.FOREIGN


class SecretWords:
    """An Aho-Corasick automaton, which finds all the words in one pass over a text."""

    moves: Annotated[Array, np.uint16, (_MAX_STATES, _SYMBOLS)]
    found: Annotated[Array, np.uint8, _MAX_STATES]  # the kinds of word that end in each state
    ascii_symbols: Annotated[Array, np.uint8, 128]
    others: Annotated[Array, np.int32, (4 * _SYMBOLS, 2)]  # code points, and their symbols
    other_count: Long


def build_automaton(words: Iterable[str]) -> Array:
    """Return a `SecretWords` record."""
    kinds = {word: _SHORT if len(word) <= _SHORT_WORD else _LONG for word in words}
    kinds = dict.fromkeys(_HINTS, _HINT) | kinds
    letters = sorted({letter.lower()[0] for word in kinds for letter in word})
    if sum(map(len, kinds)) >= _MAX_STATES or len(letters) >= _SYMBOLS:
        raise InputError(f"secret names may have {_MAX_STATES:,} letters, of {_SYMBOLS - 1} kinds")
    symbols = {letter: symbol for symbol, letter in enumerate(letters, 1)}
    record, trie = allocate(SecretWords), [dict[int, int]()]
    moves, found = record["moves"][0], record["found"][0]
    for word, kind in kinds.items():
        state = 0
        for letter in word:
            state = trie[state].setdefault(symbols[letter.lower()[0]], len(trie))
            trie += [{}] * (state == len(trie))
        found[state] |= kind
    waiting = deque([(0, 0)])  # each state, with that of its longest proper suffix
    while waiting:
        state, suffix = waiting.popleft()
        moves[state], found[state] = moves[suffix], found[state] | found[suffix]
        for symbol, child in trie[state].items():
            waiting.append((child, moves[state, symbol]))
            moves[state, symbol] = child
    _write_symbols(record[0], symbols, "".join(kinds))
    return record


def _write_symbols(automaton: Array, symbols: dict[str, int], letters: str) -> None:
    cases = {one for letter in letters for one in (letter, letter.lower()[0], letter.upper()[0])}
    for letter in cases | {_KELVIN, _DOTTED_I}:
        symbol = symbols.get(letter.lower()[0], 0)
        if letter.isascii():
            automaton["ascii_symbols"][ord(letter)] = symbol
        else:
            automaton["others"][automaton["other_count"]] = ord(letter), symbol
            automaton["other_count"] += 1


@kernel
def _step_outside_ascii(words: SecretWords, state: int, text: Bytes, at: int) -> int:
    if is_continuation(text[at]):
        return state
    code, symbol = character_at(text, at), 0
    for row in range(words.other_count):
        if words.others[row, 0] == code:
            symbol = words.others[row, 1]
    return int(words.moves[state, symbol])


@inlined
def _step(words: SecretWords, state: int, text: Bytes, at: int) -> int:
    byte = text[np.uint64(at)]
    if byte < 0x80:
        return int(words.moves[np.uint64(state), words.ascii_symbols[byte]])
    return _step_outside_ascii(words, state, text, at)


@kernel
def has_hint(words: SecretWords, text: Bytes, span: Span) -> bool:
    """Whether the text may hold a named secret or credentials. Most text does not."""
    state = 0
    for at in range(*span):
        state = _step(words, state, text, at)
        if words.found[np.uint64(state)]:
            return True
    return False


@kernel
def _may_be_encoded(text: Bytes, span: Span) -> bool:
    end = span[1]
    for at in range(*span):
        if TRAITS[text[np.uint64(at)]] & _ENCODED:
            return True
        if text[np.uint64(at)] == chars.AMPERSAND:
            after = skip(text, at + 1, end, WORD)
            if peek(text, after, end) == (chars.SEMICOLON if after > at + 1 else chars.HASH):
                return True
    return False


@kernel
def decoded(text: Bytes, span: Span, free: int) -> Span:
    """Undo a few layers of escapes. The result is the span itself, or starts at `free`."""
    for _ in range(_DECODING_PASSES):
        if not _may_be_encoded(text, span):
            break
        end, changed = copy_unescaped(text, span, free, DISGUISES | FORM_ESCAPES)
        if not changed:
            break
        if not is_ascii(text, (free, end)):
            end = copy(text, (end, copy_valid(text, (free, end), text, end)), text, free)
        span = free, end
    return span


@kernel
def _ends_word(text: Bytes, at: int, end: int) -> bool:
    plural = at + (peek(text, at, end) == _LETTER_S)
    if not is_in(text, plural, end, LOWER):
        return True
    return starts_with_any(text, at, skip(text, at, min(at + 8, end), LOWER | DIGIT), _NEXT_WORDS)


@kernel
def is_secret_name(words: SecretWords, text: Bytes, span: Span, free: int) -> bool:
    (start, end), state = decoded(text, span, free), 0
    for at in range(start, end):
        state = _step(words, state, text, at)
        if at + 1 < end and is_continuation(text[at + 1]):
            continue
        kinds = words.found[state]
        if kinds & _LONG or (kinds & _SHORT and _ends_word(text, at + 1, end)):
            return True
    return False
