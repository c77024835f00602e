"""What is counted for one flow. Both dialects count alike, and differ in what they report."""

from typing import Annotated

import numpy as np

from bartizan.flows.capture.packet import FIN, PSH, SECOND, URG, Packet
from bartizan.native.jit import kernel
from bartizan.native.records import Array, Bool, Int, Long, layout

_IDLE = 5 * SECOND
_PAUSE = SECOND  # ends a subflow, and a bulk transfer
_BULK_PACKETS = 4


class Moments:
    """Running statistics of a series, such as packet lengths."""

    count: Long
    total: Long
    least: Long
    most: Long
    squares: Annotated[float, np.float64]  # of the distances from the mean


class Side:
    """The counters for one direction of a flow."""

    lengths: Annotated[Moments, layout(Moments)]
    gaps: Annotated[Moments, layout(Moments)]
    last: Long
    header_bytes: Long
    bulk_bytes: Long
    bulk_time: Long
    bulks: Int
    bulk_packets: Int
    pushed: Int
    urgent: Int
    with_payload: Int
    least_header: Int
    first_window: Int
    last_window: Int
    has_finished: Bool


class Run:
    """The latest packets with payload that all went one way, with no pause."""

    side: Int
    packets: Int
    size: Long
    start: Long
    last: Long


class Flow:
    """All the counters of one flow, from which its features are computed."""

    first: Annotated[Packet, layout(Packet)]
    first_side: Int  # 1 if the first packet went backward
    subflows: Int
    sides: Annotated[Array, layout(Side), 2]
    gaps: Annotated[Moments, layout(Moments)]
    active: Annotated[Moments, layout(Moments)]
    idle: Annotated[Moments, layout(Moments)]
    run: Annotated[Run, layout(Run)]
    flags: Annotated[Array, np.int32, 8]
    start: Long
    last: Long
    burst_start: Long


@kernel
def observe(moments: Moments, value: int) -> None:
    """By Youngs and Cramer's update, which a steady beacon's tiny variance survives."""
    count = moments.count
    if count:
        distance = np.float64(value) * count - moments.total
        moments.squares += distance * distance / (np.float64(count) * (count + 1))
    moments.least = min(moments.least, value) if count else value
    moments.most = max(moments.most, value)
    moments.count, moments.total = count + 1, moments.total + value


@kernel
def end_burst(flow: Flow) -> None:
    if flow.last > flow.burst_start:
        observe(flow.active, flow.last - flow.burst_start)


@kernel
def _count_bulk(flow: Flow, place: int, packet: Packet) -> None:
    run, side = flow.run, flow.sides[place]
    if not run.packets or run.side != place or packet.time - run.last > _PAUSE:
        run.side, run.packets, run.size, run.start, run.last = place, 0, 0, packet.time, packet.time
    run.packets += 1
    run.size += packet.payload
    run.last = max(run.last, packet.time)
    if run.packets >= _BULK_PACKETS:  # all that has not been counted yet
        is_new = run.packets == _BULK_PACKETS
        side.bulks += is_new
        side.bulk_packets += _BULK_PACKETS if is_new else 1
        side.bulk_bytes += run.size
        side.bulk_time += run.last - run.start
        run.size, run.start = 0, run.last


@kernel
def _count_side(side: Side, packet: Packet, gap_floor: int) -> None:
    if side.lengths.count:
        observe(side.gaps, max(packet.time - side.last, gap_floor))
    else:
        side.first_window, side.least_header = packet.window, packet.header
    observe(side.lengths, packet.payload + 0)
    side.last = packet.time if gap_floor else max(side.last, packet.time)
    side.last_window = packet.window
    side.header_bytes += packet.header
    side.least_header = min(side.least_header, packet.header or side.least_header)
    side.pushed += packet.flags & PSH != 0
    side.urgent += packet.flags & URG != 0
    side.with_payload += packet.payload > 0
    side.has_finished |= packet.flags & FIN != 0


@kernel
def count_packet(flow: Flow, place: int, packet: Packet, is_legacy: bool) -> None:
    """The legacy meter lets time run backward, and takes a closing FIN for no activity."""
    gap_floor = -(1 << 62) if is_legacy else 0
    gap = max(packet.time - flow.last, gap_floor)
    if flow.sides[0].lengths.count or flow.sides[1].lengths.count:
        observe(flow.gaps, gap)
    if gap > _IDLE and not (is_legacy and packet.flags & FIN):
        end_burst(flow)
        observe(flow.idle, gap)
        flow.burst_start = packet.time
    flow.subflows += gap > _PAUSE
    flow.last += gap
    flow.start = flow.start if is_legacy else min(flow.start, packet.time)
    for bit in range(8):
        flow.flags[bit] += packet.flags >> bit & 1
    if packet.payload:
        _count_bulk(flow, place, packet)
    _count_side(flow.sides[place], packet, gap_floor)
