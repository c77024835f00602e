"""Secrets that have no telling name, and are known by their shape."""

import re
from collections.abc import Iterator

MASK = "[redacted]"

# The text may still be encoded, once or twice.
_SLASH, _GAP = "(?:/|%(?:25)?2[Ff])", "(?:[ +.-]|%(?:25)?20)"
_AFTER_ESCAPE = "(?<=%[0-9A-Fa-f]{2})|(?<=%25[0-9A-Fa-f]{2})"
_JWT = re.compile(
    rf"(?=ey)(?:(?<![\w-])|{_AFTER_ESCAPE})ey[AIJ][\w-]{{8,}}+(?:(?:\.|%2[Ee])[\w-]*+){{2,4}}",
    re.ASCII,
)
# It only looks ahead, so that a number before a card's does not use up the card's first digits.
_CARD = re.compile(
    rf"(?=[2-6])(?:(?<![^\W_])|{_AFTER_ESCAPE})"
    rf"(?=(\d{{4}}(?:\d{{9,15}}|(?:{_GAP}\d{{3,6}}){{2,3}}))(?![^\W_]))",
    re.ASCII,
)
_CARD_DIGITS = range(13, 20)
# After a real slash, an encoded one is part of the segment, as in base64.
_IN_SEGMENT = r"[\w.:=~-]|%(?:25)?(?:2[Bb]|3[Dd])"
_SEGMENT = re.compile(
    rf"{_SLASH}((?<=/)(?:{_IN_SEGMENT}|%2[Ff]){{8,}}+|(?:{_IN_SEGMENT}){{8,}}+)", re.ASCII
)
# Where letters and digits meet as they do in no word, date or camelCase name.
_ODD_JOINT = re.compile(r"(?=[A-Za-z]\d|\d[A-Za-z]|[a-z][A-Z][^a-z]|[A-Z][a-z][A-Z])")
_ESCAPE = re.compile("%(?:25)?..")
_LONG_SEGMENT, _LETTERS_PER_JOINT = 16, 8
_FILE_ENDING = re.compile(r"\.[A-Za-z][A-Za-z\d]{1,4}$")
# Links in e-mails name their purpose, and so a shorter or more regular token is known there too.
_PURPOSE = re.compile(
    r"(?i)(?:reset|recover|confirm|verif|activat|invit|unsubscribe|magic|token|passw|secret|hook)"
    rf"[\w-]{{0,24}}(?:{_SLASH}[\w.=-]{{1,40}}){{0,2}}$"
)
_PURPOSE_REACH = 128


def _passes_luhn(digits: str) -> bool:
    doubled = (sum(divmod(2 * int(digit), 10)) for digit in digits[-2::-2])
    return (sum(map(int, digits[::-2])) + sum(doubled)) % 10 == 0


def _is_card(number: str) -> bool:
    digits = re.sub(_GAP, "", number)
    return len(digits) in _CARD_DIGITS and _passes_luhn(digits)


def _is_token(text: str, segment: re.Match[str]) -> bool:
    name, slash = _ESCAPE.sub("-", segment[1]), segment.start()
    joints = len(_ODD_JOINT.findall(name))
    if ".." in name or not (joints or name.isdigit()):
        return False
    is_random = joints >= max(3, len(name) // _LETTERS_PER_JOINT) and len(name) >= _LONG_SEGMENT
    is_host = text[slash - 1 : slash] == "/" and text[slash - 2 : slash - 1] == ":"
    return not is_host and bool(
        is_random or _PURPOSE.search(text, max(slash - _PURPOSE_REACH, 0), slash)
    )


def _find(text: str) -> Iterator[tuple[int, int]]:
    yield from (token.span() for token in _JWT.finditer(text))
    yield from (number.span(1) for number in _CARD.finditer(text) if _is_card(number[1]))
    for segment in _SEGMENT.finditer(text):
        if _is_token(text, segment):
            ending = _FILE_ENDING.search(segment[1])  # it tells what was asked for
            yield segment.start(1), segment.start(1) + ending.start() if ending else segment.end()


def find_shapes(text: str) -> list[tuple[int, int]]:
    """The spans of JSON Web Tokens, card numbers and tokens in paths, in order and apart."""
    spans: list[tuple[int, int]] = []
    for start, end in sorted(_find(text)):
        if spans and start <= spans[-1][1]:
            spans[-1] = spans[-1][0], max(end, spans[-1][1])
        else:
            spans.append((start, end))
    return spans


def mask_spans(text: str, spans: list[tuple[int, int]], start: int, end: int) -> str:
    """A slice of the text, with a mask for each span that reaches into it."""
    pieces: list[str] = []
    for first, after in spans:
        if first < end and after > start:
            pieces += text[start:first], MASK
            start = after
    return "".join([*pieces, text[start:end]])


def mask_shapes(text: str) -> str:
    return mask_spans(text, spans, 0, len(text)) if (spans := find_shapes(text)) else text
