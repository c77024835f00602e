"""Columns of text that kernels read and write, with no Python object for each row."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bartizan.native.jit import entry_point
from bartizan.native.keyed_table import key_of
from bartizan.native.records import Array, Bytes, Longs
from bartizan.native.utf8 import copy

_SLOTS_PER_ROW = 8


@dataclass(frozen=True)
class Texts:
    """Each row is a span of one buffer of valid UTF-8. Rows may share their bytes."""

    data: Bytes
    starts: Array
    ends: Array

    @staticmethod
    def of(texts: Iterable[str]) -> "Texts":
        encoded = [text.encode("utf-8", "surrogatepass") for text in texts]
        bounds = np.cumsum([0, *map(len, encoded)])
        return Texts(np.frombuffer(b"".join(encoded), np.uint8), bounds[:-1], bounds[1:])

    @staticmethod
    def concat(columns: Sequence["Texts"]) -> "Texts":
        shifts = np.cumsum([0, *(len(one.data) for one in columns[:-1])])
        shift = np.repeat(shifts, list(map(len, columns)))
        data, starts, ends = (
            np.concatenate([vars(one)[part] for one in columns]) for part in vars(columns[0])
        )
        return Texts(data, starts + shift, ends + shift)

    def __len__(self) -> int:
        return len(self.starts)

    __iter__ = None  # or Python would iterate by `__getitem__`; use `tolist`

    def __getitem__(self, rows: Any) -> "Texts":
        return Texts(self.data, self.starts[rows], self.ends[rows])

    @property
    def lengths(self) -> Array:
        """In bytes."""
        return np.asarray(self.ends - self.starts)

    def tolist(self) -> list[str]:
        data, spans = self.data.tobytes(), map(slice, self.starts.tolist(), self.ends.tolist())
        return [data[span].decode("utf-8", "surrogatepass") for span in spans]

    def only(self, is_kept: Array) -> "Texts":
        """Leave the other rows empty."""
        return Texts(self.data, self.starts, np.where(is_kept, self.ends, self.starts))

    def replace(self, is_replaced: Array, replacements: "Texts") -> "Texts":
        rows = np.arange(len(self))
        rows[is_replaced] = np.arange(len(self), len(self) + len(replacements))
        return Texts.concat([self, replacements])[rows] if len(replacements) else self

    def otherwise(self, other: "Texts") -> "Texts":
        """Fill the empty rows from another column."""
        is_empty = self.lengths == 0
        return self.replace(is_empty, other[is_empty])

    def distinct(self) -> tuple["Texts", Array]:
        """Return the texts without most of their repeats, and each row's index among them."""
        firsts, codes = np.empty((2, len(self)), np.int64)
        slots = np.full(1 << (_SLOTS_PER_ROW * len(self)).bit_length(), -1)
        count = _number_rows(self.data, self.starts, self.ends, slots, firsts, codes)
        return self[firsts[:count]], codes

    def map(self, function: Callable[[str], str], where: Array | None = None) -> "Texts":
        """Apply a Python function once to each distinct text, in all rows or only in some."""
        if where is not None:
            return self.replace(where, self[where].map(function)) if where.any() else self
        distinct, codes = self.distinct()
        return Texts.of(map(function, distinct.tolist()))[codes]

    def test(self, holds: Callable[[str], object]) -> Array:
        """Whether something holds for each row. It is asked once for each distinct text."""
        distinct, codes = self.distinct()
        return np.array([bool(holds(text)) for text in distinct.packed().tolist()], bool)[codes]

    def equals(self, text: str) -> Array:
        return np.asarray(self.keys() == Texts.of([text]).keys())

    def keys(self) -> Array:
        """A key for each row, as a `KeyedTable` takes them."""
        keys = np.empty(len(self), np.int64)
        _keys(self.data, self.starts, self.ends, keys)
        return keys

    def packed(self) -> "Texts":
        """A copy that holds on to no other text."""
        return self.rewrite(_pack, int(self.lengths.sum()))

    def before(self, wanted: Bytes) -> "Texts":
        """Each row up to where `find` stops."""
        return Texts(self.data, self.starts, self.find(wanted))

    def find(self, wanted: Bytes) -> Array:
        """Each row's first position, or its end, with a byte whose entry in `wanted` is set."""
        found = np.empty(len(self), np.int64)
        _find(self.data, self.starts, self.ends, wanted, found)
        return found

    def rewrite(self, kernel: entry_point, room: int, *settings: Any) -> "Texts":
        """Run a kernel that writes each row anew, and notes where it ends, in `room` bytes."""
        out, bounds = np.empty(room, np.uint8), np.zeros(len(self) + 1, np.int64)
        kernel(*settings, self.data, self.starts, self.ends, out, bounds[1:])
        return Texts(out[: bounds[-1]], bounds[:-1], bounds[1:])


def byte_set(members: Iterable[int]) -> Bytes:
    """A table for `Texts.find`."""
    return np.isin(np.arange(256), list(members)).astype(np.uint8)


def fill_templates(
    templates: Sequence[Sequence[str | int]], choices: Array, columns: Sequence[Texts]
) -> Texts:
    """Join each row's pieces by the template that it chooses. A number there is a column.

    The rows of the result lie end to end in its `data`.
    """
    steps, rows = [step for template in templates for step in template], len(choices)
    cells = Texts.concat(
        [Texts.of(step if isinstance(step, str) else "" for step in steps), *columns]
    )
    bases = [
        at if isinstance(one, str) else len(steps) + one * rows for at, one in enumerate(steps)
    ]
    firsts = np.cumsum([0, *map(len, templates)])
    plan = np.array(bases, np.int64), firsts, np.asarray(choices, np.int64)
    bounds = np.zeros(rows + 1, np.int64)
    given = *plan, cells.data, cells.starts, cells.ends
    out = np.empty(_fill(*given, np.empty(0, np.uint8), bounds[1:]), np.uint8)
    _fill(*given, out, bounds[1:])
    return Texts(out, bounds[:-1], bounds[1:])


def join(*pieces: Texts | str) -> Texts:
    """Join columns, and text that is the same in all rows."""
    columns = [piece for piece in pieces if isinstance(piece, Texts)]
    numbers = iter(range(len(columns)))
    template = [piece if isinstance(piece, str) else next(numbers) for piece in pieces]
    return fill_templates([template], np.zeros(len(columns[0]), np.int64), columns)


@entry_point
def _fill(
    bases: Longs,
    firsts: Longs,
    choices: Longs,
    data: Bytes,
    starts: Longs,
    ends: Longs,
    out: Bytes,
    out_ends: Longs,
) -> int:
    """Return the size of the result, which is written only if `out` is not empty."""
    size = 0
    for row in range(len(choices)):
        for step in range(firsts[choices[row]], firsts[choices[row] + 1]):
            cell = bases[step] + row * (bases[step] >= len(bases))
            if len(out):
                copy(data, (starts[cell], ends[cell]), out, size)
            size += ends[cell] - starts[cell]
        out_ends[row] = size
    return size


@entry_point
def _number_rows(
    data: Bytes, starts: Longs, ends: Longs, slots: Longs, firsts: Longs, codes: Longs
) -> int:
    """A slot keeps only its latest text. So a collision costs a repeat, and never a search."""
    count = 0
    for row in range(len(starts)):
        start, length, digest = starts[row], ends[row] - starts[row], np.uint32(0)
        for offset in range(length):  # a weighted sum, because LLVM can vectorise one
            weight = np.uint32((offset + 3) * (offset + 1021) * (offset + 40_503))
            digest = np.uint32(digest + data[np.uint64(start + offset)] * weight)
        slot = (np.int64(digest) ^ np.int64(digest) >> 15) & len(slots) - 1
        first = firsts[slots[slot]] if slots[slot] >= 0 else row
        other, differs = starts[first], first == row or ends[first] - starts[first] != length
        for offset in range(0 if differs else length):
            differs |= data[np.uint64(start + offset)] != data[np.uint64(other + offset)]
        if differs:
            slots[slot], firsts[count], count = count, row, count + 1
        codes[row] = slots[slot]
    return count


@entry_point
def _find(data: Bytes, starts: Longs, ends: Longs, wanted: Bytes, found: Longs) -> None:
    for row in range(len(starts)):
        at = starts[row]
        while at < ends[row] and not wanted[data[np.uint64(at)]]:
            at += 1
        found[row] = at


@entry_point
def _keys(data: Bytes, starts: Longs, ends: Longs, keys: Longs) -> None:
    for row in range(len(starts)):
        keys[row] = key_of(data, starts[row], ends[row])


@entry_point
def _pack(data: Bytes, starts: Longs, ends: Longs, out: Bytes, out_ends: Longs) -> None:
    written = 0
    for row in range(len(starts)):
        written = out_ends[row] = copy(data, (starts[row], ends[row]), out, written)
