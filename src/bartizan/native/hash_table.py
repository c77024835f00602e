"""A cuckoo hash table from non-zero integers to numbers, for words and pairs of words.

A key lies in one of two slots, so a look-up has no branch to mispredict, whatever the input.
"""

from itertools import count
from typing import Annotated

import numpy as np

from bartizan.native.jit import entry_point, kernel
from bartizan.native.records import Array, Float, Long, Longs, layout

MAX_ENTRIES = 1 << 19
_SLOTS_PER_ENTRY = 2.5  # insertion starts to fail at 2
_MAX_EVICTIONS = 500
_MIXER = 0x1E3779B97F4A7C15


class _Slot:
    key: Long
    value: Float


class HashTable:
    """Filled once by `fill`, and then read by kernels with `look_up`."""

    slots: Annotated[Array, layout(_Slot), 4 * MAX_ENTRIES]
    mask: Long  # only as many slots are used as the entries need, so they stay in the CPU's cache
    mixer: Long


@kernel
def wrapping_product(one: int, other: int) -> int:
    """Multiply modulo 2**64, for hashes. LLVM may fold a signed overflow to anything."""
    return np.int64(np.uint64(one) * np.uint64(other))  # type: ignore[return-value]


@kernel
def _places(table: HashTable, key: int) -> tuple[int, int]:
    mixed = wrapping_product(key, table.mixer)
    mixed = wrapping_product(mixed ^ mixed >> 32, _MIXER)
    return mixed >> 42 & table.mask & ~1, mixed >> 21 & table.mask | 1


@kernel
def look_up(table: HashTable, key: int) -> float:
    """The key's value, or 0. Its two slots differ: one is even and one odd."""
    first, second = _places(table, key)
    one: _Slot = table.slots[first]
    other: _Slot = table.slots[second]
    # Floats, because LLVM turns the same choice between integers back into a branch.
    return one.value * (one.key == key) + other.value * (other.key == key)


@entry_point
def _insert(table: HashTable, keys: Longs, values: Annotated[Array, np.float32]) -> bool:
    for entry in range(len(keys)):
        key, value, place, evictions = keys[entry], values[entry], -1, 0
        while key != 0:
            if evictions == _MAX_EVICTIONS:
                return False
            first, second = _places(table, key)
            place = second if place == first else first
            slot: _Slot = table.slots[place]
            key, value, slot.key, slot.value = slot.key, slot.value, key, value
            evictions += 1
    return True


def fill(table: Array, keys: Array, values: Array) -> None:
    """Fill a `HashTable` record from distinct keys."""
    slots = 1 << int(_SLOTS_PER_ENTRY * len(keys) + 1).bit_length()
    for attempt in count():
        table["slots"][0, :slots] = 0
        table["mask"], table["mixer"] = slots - 1, _MIXER + 2 * attempt
        if _insert(table, np.array(keys, np.int64), np.array(values, np.float32)):
            return
