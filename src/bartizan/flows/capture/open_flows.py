"""The open flows: found by their ends, and queued by when they are due to be written.

A freed slot is the next to be used, so only as much memory is touched as flows were open at once.
"""

from typing import Annotated

import numpy as np

from bartizan.flows.capture.counters import Flow
from bartizan.flows.capture.packet import Packet, hash_end
from bartizan.native.jit import kernel
from bartizan.native.records import Array, Int, Long, layout

MAX_OPEN = 600_000
OPEN, CLOSING = 1, 2  # two queues, each a ring through the slot of that number
NOWHERE = 0
_FIRST_SLOT = 3
_BUCKETS, _FEW_BUCKETS = 1 << 20, 1 << 12
_BUCKETS_PER_FLOW = 8


class Slot:
    """An open flow, with its links in the table."""

    next_alike: Int  # in its bucket, or among the free slots
    bucket: Int
    earlier: Int
    later: Int
    queue: Int
    due: Long
    flow: Annotated[Flow, layout(Flow)]


class Table:
    """The open flows, found by their addresses and ports and queued by their deadlines."""

    slots: Annotated[Array, layout(Slot), _FIRST_SLOT + MAX_OPEN]
    buckets: Annotated[Array, np.int32, _BUCKETS]
    mask: Long  # only as many buckets are used as the flows need, so they stay in the CPU's cache
    seed: Long  # secret, so that crafted flows cannot all fall into one bucket
    size: Long
    free: Long


def prepare(table: Array, seed: int) -> None:
    table["seed"], table["mask"] = seed, _FEW_BUCKETS - 1
    for queue in (OPEN, CLOSING):
        table["slots"]["earlier"][0, queue] = table["slots"]["later"][0, queue] = queue


@kernel
def _has_end(packet: Packet, end: int, other: Packet, other_end: int) -> bool:
    same_high = packet.addresses[end, 0] == other.addresses[other_end, 0]
    same_low = packet.addresses[end, 1] == other.addresses[other_end, 1]
    return bool(same_high & same_low & (packet.ports[end] == other.ports[other_end]))


@kernel
def _bucket_of(table: Table, packet: Packet) -> int:
    """The same for both directions."""
    return hash_end(table.seed, packet, 0) + hash_end(table.seed, packet, 1) >> 8 & table.mask


@kernel
def find(table: Table, packet: Packet) -> tuple[int, int]:
    """Return the packet's slot or NOWHERE, and 1 if it goes against its flow's first packet."""
    index = table.buckets[_bucket_of(table, packet)] + 0
    while index != NOWHERE:
        first: Packet = table.slots[index].flow.first
        if first.protocol == packet.protocol and first.version == packet.version:
            for end in range(2):
                if _has_end(first, 0, packet, end) and _has_end(first, 1, packet, 1 - end):
                    return index, end
        index = table.slots[index].next_alike + 0
    return NOWHERE, 0


@kernel
def enqueue(table: Table, index: int, queue: int, due: int) -> None:
    slot, ring = table.slots[index], table.slots[queue]
    slot.queue, slot.due, slot.earlier, slot.later = queue, due, ring.earlier, queue
    table.slots[ring.earlier].later = index
    ring.earlier = index


@kernel
def dequeue(table: Table, index: int) -> None:
    slot: Slot = table.slots[index]
    table.slots[slot.earlier].later, table.slots[slot.later].earlier = slot.later, slot.earlier


@kernel
def first_in(table: Table, queue: int) -> int:
    index: int = table.slots[queue].later + 0
    return NOWHERE if index == queue else index


@kernel
def _link(table: Table, index: int) -> None:
    slot: Slot = table.slots[index]
    bucket = _bucket_of(table, slot.flow.first)
    slot.bucket, slot.next_alike, table.buckets[bucket] = bucket, table.buckets[bucket], index


@kernel
def _grow(table: Table) -> None:
    """Double the buckets. More flows are open than ever before, so no slot among them is free."""
    for bucket in range(table.mask + 1):
        table.buckets[bucket] = NOWHERE
    table.mask = table.mask * 2 + 1
    for index in range(_FIRST_SLOT, _FIRST_SLOT + table.size):
        _link(table, index)


@kernel
def claim(table: Table, blank: Flow, packet: Packet) -> int:
    """Return the slot of a new flow that starts with `packet`. There must be room."""
    if table.size * _BUCKETS_PER_FLOW > table.mask and table.mask < _BUCKETS - 1:
        _grow(table)
    index = table.free or _FIRST_SLOT + table.size
    slot: Slot = table.slots[index]
    table.free, table.size = slot.next_alike if table.free else NOWHERE, table.size + 1
    slot.flow = blank
    slot.flow.first = packet
    _link(table, index)
    return index


@kernel
def release(table: Table, index: int) -> None:
    slot: Slot = table.slots[index]
    dequeue(table, index)
    before = table.buckets[slot.bucket] + 0
    if before == index:
        table.buckets[slot.bucket] = slot.next_alike
    else:
        while table.slots[before].next_alike != index:
            before = table.slots[before].next_alike + 0
        table.slots[before].next_alike = slot.next_alike
    slot.next_alike, table.free, table.size = table.free, index, table.size - 1
