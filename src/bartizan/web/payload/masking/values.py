"""Find and mask secret values: those after a secret name, and credentials."""

import numpy as np

from bartizan.native.jit import inlined, kernel
from bartizan.native.records import Bytes, Span
from bartizan.native.utf8 import advance, copy, count_characters
from bartizan.web.payload import chars
from bartizan.web.payload.chars import TRAITS, literal, peek
from bartizan.web.payload.masking import classes
from bartizan.web.payload.masking.classes import IN_NAME, IN_PARAMETER, SPACE, WORD, is_in, skip
from bartizan.web.payload.masking.names import SecretWords, decoded, has_hint, is_secret_name
from bartizan.web.payload.masking.shapes import write_mask

_BEARER, _BASIC, _SCHEME_END = literal(b"Bearer "), literal(b"Basic "), literal(b"://")
_AT = ord("@")
_MOST_PADDING, _LEAST_CREDENTIALS, _LONGEST_USER, _LONGEST_PARAMETER = 8, 6, 512, 128
_OPENS_ESCAPE = chars.PERCENT_ESCAPE | chars.PLUS_ESCAPE | chars.BACKSLASH_ESCAPE | chars.FOREIGN


@kernel
def _after_assignment(text: Bytes, at: int, end: int) -> int:
    """Where the value starts if a name ends at `at`, or else `at`.

    The two may lie in a query, JSON, a header, XML or a multipart part.
    """
    quote = at
    while quote < at + _MOST_PADDING and peek(text, quote, end) == chars.BACKSLASH:
        quote += 1
    sign = quote + 1 if peek(text, quote, end) in (chars.QUOTE, chars.APOSTROPHE) else at
    if is_in(text, sign, end, SPACE):
        sign = skip(text, sign, advance(text, sign, end, _MOST_PADDING), SPACE)
    if peek(text, sign, end) in (chars.EQUALS, chars.COLON, chars.GREATER):
        return sign + 1
    line_end = at + 1 + (peek(text, at + 1, end) == chars.CR)
    is_part = peek(text, at, end) == chars.QUOTE and peek(text, line_end, end) == chars.LF
    return line_end + 1 if is_part else at


@inlined
def _first_named(words: SecretWords, text: Bytes, span: Span, free: int) -> int:
    """Where the first value of a secret name starts, or the end. A name has one or two words."""
    at, end = span
    while at < end:
        name_end = skip(text, at, end, IN_NAME)
        if name_end == at:
            at += 1
            continue
        if peek(text, name_end, end) == chars.SPACE:
            second_end = skip(text, name_end + 1, end, IN_NAME)
            if second_end > name_end + 1 and _after_assignment(text, second_end, end) > second_end:
                name_end = second_end
        value = _after_assignment(text, name_end, end)
        if value > name_end and is_secret_name(words, text, (at, name_end), free):
            return value
        at = value
    return end


@kernel
def _after(text: Bytes, at: int, end: int, word: Bytes) -> int:
    """The position after `word`, in its very case, or else `at`."""
    for place in range(len(word)):
        if peek(text, at + place, end) != word[place]:
            return at
    return at + len(word)


@kernel
def _has_user(text: Bytes, host: int, end: int) -> bool:
    at = host
    while at < end and not is_in(text, at, end, classes.ENDS_HOST | SPACE):
        if text[at] == _AT and at > host:
            return count_characters(text, host, at) <= _LONGEST_USER
        at += 1
    return False


@kernel
def _first_credentials(text: Bytes, span: Span, limit: int) -> int:
    """Where a URL's user, or a token after its scheme, first starts; but at most `limit`."""
    start, end = span
    for at in range(start, limit):
        if text[np.uint64(at)] not in (_SCHEME_END[0], _BEARER[0]):
            continue
        host = _after(text, at, end, _SCHEME_END)
        if host > at and _has_user(text, host, end):
            return min(host, limit)
        token = max(_after(text, at, end, _BEARER), _after(text, at, end, _BASIC))
        if token > at and (at == start or not is_in(text, at - 1, end, WORD)):
            least = advance(text, token, end, _LEAST_CREDENTIALS)
            after = skip(text, token, least, classes.IN_CREDENTIALS)
            if count_characters(text, token, after) == _LEAST_CREDENTIALS:
                return min(token, limit)
    return limit


@kernel
def public_end(words: SecretWords, text: Bytes, span: Span, free: int) -> int:
    """Where the first secret value in decoded text starts, or the text's end.

    Decoding has erased where that value ends, so nothing after it is safe to show.
    """
    if not has_hint(words, text, span):
        return span[1]
    return _first_credentials(text, span, _first_named(words, text, span, free))


@kernel
def _next_pair(text: Bytes, at: int, end: int) -> int:
    """The position of the next `&name=`, or `end`."""
    while True:
        at = chars.find(text, at, end, chars.AMPERSAND)
        after = skip(text, at + 1, end, IN_PARAMETER)
        is_name = 0 < count_characters(text, at + 1, after) <= _LONGEST_PARAMETER
        if at == end or (is_name and peek(text, after, end) == chars.EQUALS):
            return at
        at = after


@kernel
def _start_of_disguise(text: Bytes, pair: Span) -> int:
    """Where to hide from if a secret's name is encoded: its parameter's value, or an escape."""
    (start, end), escape = pair, pair[0]
    while escape < end and not TRAITS[text[escape]] & _OPENS_ESCAPE:
        if text[escape] == chars.AMPERSAND and escape > start:
            break
        escape += 1
    at = start
    while at <= escape and at < end:
        after = skip(text, at, end, IN_PARAMETER)
        if after > at and peek(text, after, end) == chars.EQUALS:
            return after + 1 if advance(text, after, at, _LONGEST_PARAMETER) <= escape else escape
        at = after + 1
    return escape


@inlined
def _public_end_of_pair(words: SecretWords, text: Bytes, pair: Span, free: int) -> int:
    public = public_end(words, text, pair, free)
    plain = decoded(text, (pair[0], public), free)
    if plain == pair or public_end(words, text, plain, max(free, plain[1])) == plain[1]:
        return public
    return _start_of_disguise(text, pair)


@inlined
def copy_masking_values(
    words: SecretWords, text: Bytes, span: Span, written: int, free: int
) -> int:
    """Copy text that is still encoded, such as a URL, and return where the copy ends."""
    if not has_hint(words, text, decoded(text, span, free)):
        return copy(text, span, text, written)
    at, end = span
    while at < end:
        after = _next_pair(text, at + 1, end)
        public = _public_end_of_pair(words, text, (at, after), free)
        written = copy(text, (at, public), text, written)
        if public < after:
            written = write_mask(text, written)
            # Only a parameter's value is sure to end at the next parameter.
            if public == at or text[public - 1] != chars.EQUALS:
                break
        at = after
    return written
