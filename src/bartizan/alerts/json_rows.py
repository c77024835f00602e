"""Write columns as JSON, in the layout that a Python function gives one row.

The function is shown placeholders, once for each combination of empty columns, and what it returns
becomes a template. So a document's layout is written once, for one alert and for millions.
"""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from bartizan.native.jit import entry_point, kernel
from bartizan.native.records import Array, Bytes, Longs
from bartizan.native.texts import Texts, fill_templates, join
from bartizan.native.utf8 import character_at, is_continuation

# ASCII only, since JSON often lands on a terminal and Unicode has control characters of its own.
encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode

_PLACEHOLDER = re.compile(r'\\u0000(\d+);|"\\u0001(\d+);"')  # within a string, or a whole value
_SPELLINGS = [encode(chr(byte))[1:-1].encode() for byte in range(128)]
_IS_PLAIN = np.array([len(one) == 1 for one in _SPELLINGS] + [False] * 128)
_SHORT_ESCAPES = np.array([one[1] if len(one) == 2 else 0 for one in _SPELLINGS], np.uint8)
_DIGITS = np.frombuffer(b"0123456789abcdef", np.uint8)
_BACKSLASH, _LETTER_U, _DOT = b"\\u."
_LONGEST_ESCAPE, _LONGEST_NUMBER = 6, 24


@dataclass(frozen=True)
class Raw:
    """A column that is JSON already, such as numbers."""

    texts: Texts


def numbers(values: Array, places: int = 0) -> Texts:
    """Spell numbers that are not negative, as `round(value, places)` or an integer prints."""
    scaled = np.rint(values * 10**places) if places else values
    out = np.empty(_LONGEST_NUMBER * len(values), np.uint8)
    bounds = np.zeros(len(values) + 1, np.int64)
    _spell_numbers(scaled.astype(np.int64), places, out, bounds[1:])
    return Texts(out[: bounds[-1]], bounds[:-1], bounds[1:])


def json_rows(layout: Callable[..., Any], *columns: Texts | Raw, end: str = "") -> Texts:
    """Return `encode(layout(*row)) + end` for each row. An empty cell is passed as ""."""
    cells = [one.texts if isinstance(one, Raw) else _escaped(one) for one in columns]
    presence = np.sum([(one.lengths > 0) << place for place, one in enumerate(cells)], axis=0)
    combinations, choices = np.unique(presence, return_inverse=True)
    marks = [f"{chr(isinstance(one, Raw))}{place};" for place, one in enumerate(columns)]
    templates = [
        _template(encode(layout(*(mark * (bits >> at & 1) for at, mark in enumerate(marks)))) + end)
        for bits in combinations.tolist()
    ]
    return fill_templates(templates, choices, cells)


def grouped(items: Texts, owners: Array, count: int) -> Raw:
    """Join each owner's items into an array.

    Args:
        items: From `json_rows`, with a comma as their `end`.
        owners: For each item, in rising order. Each of the `count` owners has some item.
    """
    bounds = np.searchsorted(owners, np.arange(count + 1))
    inside = Texts(items.data, items.starts[bounds[:-1]], items.ends[bounds[1:] - 1] - 1)
    return Raw(join("[", inside, "]"))


def _template(document: str) -> list[str | int]:
    parts = _PLACEHOLDER.split(document)
    return [int(part) if at % 3 else part for at, part in enumerate(parts) if part]


def _escaped(column: Texts) -> Texts:
    total = int(column.lengths.sum())
    if total > 2 * len(column.data):  # rows share their bytes, so few need the work
        distinct, codes = column.distinct()
        return distinct.rewrite(_escape, _LONGEST_ESCAPE * int(distinct.lengths.sum()))[codes]
    return column.rewrite(_escape, _LONGEST_ESCAPE * total)


@kernel
def _write_digits(value: int, base: int, count: int, out: Bytes, at: int) -> int:
    for place in range(count):
        value, digit = divmod(value, base)
        out[at + count - 1 - place] = _DIGITS[digit]
    return at + count


@entry_point
def _spell_numbers(values: Longs, places: int, out: Bytes, out_ends: Longs) -> None:
    at, unit = 0, 10**places
    for row in range(len(values)):
        whole, fraction = divmod(values[row], unit)
        digits, bound = 1, 10
        while bound <= whole:
            digits, bound = digits + 1, bound * 10
        at = _write_digits(whole, 10, digits, out, at)
        if places:
            out[at] = _DOT
            at = _write_digits(fraction, 10, places, out, at + 1)
            while out[at - 1] == _DIGITS[0] and out[at - 2] != _DOT:
                at -= 1
        out_ends[row] = at


@kernel
def _write_escape(code: int, out: Bytes, at: int) -> int:
    out[at] = _BACKSLASH
    if code < len(_SHORT_ESCAPES) and _SHORT_ESCAPES[code]:
        out[at + 1] = _SHORT_ESCAPES[code]
        return at + 2
    out[at + 1] = _LETTER_U
    return _write_digits(code, 16, 4, out, at + 2)


@entry_point
def _escape(data: Bytes, starts: Longs, ends: Longs, out: Bytes, out_ends: Longs) -> None:
    at = 0
    for row in range(len(starts)):
        for position in range(starts[row], ends[row]):
            byte = data[np.uint64(position)]
            if _IS_PLAIN[byte]:
                out[np.uint64(at)] = byte
                at += 1
            elif not is_continuation(byte):
                code = character_at(data, position)
                if code > 0xFFFF:  # as a surrogate pair
                    at = _write_escape(0xD800 | code - 0x10000 >> 10, out, at)
                    code = 0xDC00 | code & 0x3FF
                at = _write_escape(code, out, at)
        out_ends[row] = at
