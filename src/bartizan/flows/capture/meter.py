"""When a flow starts and ends, and which way it goes. docs/captures.md has each dialect's rules."""

from typing import Annotated

import numpy as np

from bartizan.flows.capture import open_flows
from bartizan.flows.capture.counters import Flow, count_packet, end_burst
from bartizan.flows.capture.open_flows import CLOSING, MAX_OPEN, NOWHERE, OPEN, Slot, Table
from bartizan.flows.capture.packet import (
    ACK,
    FIN,
    RST,
    SECOND,
    SYN,
    Packet,
    Packets,
    PacketStatus,
    hash_end,
)
from bartizan.native.jit import entry_point, kernel
from bartizan.native.records import Array, Bool, Long, layout

FOR_EVER = 1 << 62
_TIMEOUT = 120 * SECOND  # from a flow's start
_LINGER = 2 * SECOND  # after a close, for the last ACK and for repeats
_JUMP = 3600 * SECOND  # a clock that goes back this far has started again
_DIRECTIONS = 1 << 20
_FINISHED = 8192
_MOST_PER_PACKET = 3  # flows that one packet can end: its old one, the oldest, and its own


class Meter:
    """The open flows, and the finished ones that have not been collected."""

    table: Annotated[Table, layout(Table)]
    finished: Annotated[Array, layout(Flow), _FINISHED]
    blank: Annotated[Array, layout(Flow), 1]
    directions: Annotated[Array, np.int64, _DIRECTIONS]  # hashes, of flows that timed out
    # A bit for each place in `directions` that was ever filled. Unlike them, it fits the cache.
    filled: Annotated[Array, np.uint8, _DIRECTIONS // 8]
    statuses: Annotated[Array, np.int64, len(PacketStatus)]
    count: Long  # of the finished flows
    crowded_out: Long
    now: Long
    is_legacy: Bool


@kernel
def _direction(packet: Packet, source: int) -> tuple[int, int]:
    """A hash of the packet's ends with `source` first, and its place in `directions`."""
    direction = hash_end(hash_end(1, packet, source), packet, 1 - source)
    return direction, direction >> 8 & _DIRECTIONS - 1


@kernel
def _finish(meter: Meter, index: int, goes_on: bool) -> None:
    """If the connection `goes_on`, its next flow will have the same direction."""
    flow: Flow = meter.table.slots[index].flow
    if goes_on:
        direction, place = _direction(flow.first, flow.first_side + 0)
        meter.directions[place] = direction
        meter.filled[place >> 3] |= 1 << (place & 7)
    if not meter.is_legacy:
        end_burst(flow)
    if meter.is_legacy and not flow.gaps.count:
        meter.statuses[PacketStatus.USED.value] -= 1
        meter.statuses[PacketStatus.ALONE.value] += 1
    else:
        meter.finished[meter.count] = flow
        meter.count += 1
    open_flows.release(meter.table, index)


@kernel
def _first_side(meter: Meter, packet: Packet) -> int:
    side = 0
    for source in range(2):
        direction, place = _direction(packet, source)
        if meter.filled[place >> 3] >> (place & 7) & 1 and meter.directions[place] == direction:
            meter.directions[place], side = 0, source
    if not meter.is_legacy and packet.flags & SYN:
        return int(packet.flags & ACK != 0)
    return side


@kernel
def _start(meter: Meter, packet: Packet) -> int:
    table = meter.table
    if table.size == MAX_OPEN:
        meter.crowded_out += 1
        _finish(
            meter, open_flows.first_in(table, CLOSING) or open_flows.first_in(table, OPEN), True
        )
    index = open_flows.claim(table, meter.blank[0], packet)
    flow: Flow = table.slots[index].flow
    flow.first_side = _first_side(meter, packet)
    flow.start = flow.last = flow.burst_start = packet.time
    open_flows.enqueue(table, index, OPEN, packet.time + _TIMEOUT)
    return index


@kernel
def _is_due(slot: Slot, now: int) -> bool:
    return now > slot.due or now < slot.due - _JUMP


@kernel
def _take(meter: Meter, packet: Packet) -> None:
    table = meter.table
    index, against = open_flows.find(table, packet)
    if index != NOWHERE:
        queue = table.slots[index].queue
        reopens = queue == CLOSING and packet.flags & (SYN | ACK) == SYN
        if reopens or _is_due(table.slots[index], packet.time):
            _finish(meter, index, queue == OPEN)
            index = NOWHERE
    is_first = index == NOWHERE
    if is_first:
        index, against = _start(meter, packet), 0
    slot: Slot = table.slots[index]
    flow = slot.flow
    count_packet(flow, against ^ flow.first_side, packet, meter.is_legacy)
    if meter.is_legacy:
        if packet.flags & FIN and not is_first:
            _finish(meter, index, False)
    elif slot.queue == OPEN and (
        packet.flags & RST or (flow.sides[0].has_finished and flow.sides[1].has_finished)
    ):
        open_flows.dequeue(table, index)
        open_flows.enqueue(table, index, CLOSING, packet.time + _LINGER)


@kernel
def _expire(meter: Meter) -> bool:
    """Finish the flows that are due, and return whether there is still room for more."""
    for queue in (CLOSING, OPEN):
        while meter.count + _MOST_PER_PACKET < _FINISHED:
            index = open_flows.first_in(meter.table, queue)
            if index == NOWHERE or not _is_due(meter.table.slots[index], meter.now):
                break
            _finish(meter, index, queue == OPEN)
    return meter.count + _MOST_PER_PACKET < _FINISHED


@entry_point
def meter_packets(meter: Meter, packets: Packets, start: int) -> int:
    """Return where to go on once `finished` has been emptied, or -1 when all is done."""
    for place in range(start, len(packets) + 1):
        is_used = place < len(packets) and packets[place].status == PacketStatus.USED.value
        if is_used:
            meter.now = packets[place].time
        if not _expire(meter):
            return place
        if place < len(packets):
            meter.statuses[packets[place].status] += 1
        if is_used:
            _take(meter, packets[place])
    return -1
