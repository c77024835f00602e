"""A hash table from non-zero integers to numbers, for words and pairs of words."""

from typing import Annotated

import numpy as np

from bartizan.native.jit import entry_point, kernel
from bartizan.native.records import Array, Float, Long, layout

MAX_ENTRIES = 1 << 20
_SLOTS_PER_ENTRY = 2
_MIXER = 0x1E3779B97F4A7C15


class _Slot:
    key: Long
    value: Float


class Lookup:
    slots: Annotated[Array, layout(_Slot), MAX_ENTRIES * _SLOTS_PER_ENTRY]
    mask: Long  # only as many slots are used as the entries need, so they stay in the CPU's cache


@kernel
def _find_slot(table: Lookup, key: int) -> _Slot:
    position = key * _MIXER >> 40 & table.mask
    while table.slots[position].key != key and table.slots[position].key != 0:
        position = position + 1 & table.mask
    slot: _Slot = table.slots[position]
    return slot


@kernel
def look_up(table: Lookup, key: int) -> float:
    """The key's value, or 0."""
    return _find_slot(table, key).value


@entry_point
def _insert(tables: Array, keys: Array, values: Array) -> None:
    for entry in range(len(keys)):
        slot = _find_slot(tables[0], keys[entry])
        slot.key, slot.value = keys[entry], values[entry]


def fill(table: Array, keys: Array, values: Array) -> None:
    """Fill an empty `Lookup` record."""
    slots = 1 << (2 * _SLOTS_PER_ENTRY * len(keys)).bit_length()
    table["mask"] = min(slots, MAX_ENTRIES * _SLOTS_PER_ENTRY) - 1
    _insert(table, np.array(keys, np.int64), np.array(values, np.float32))
