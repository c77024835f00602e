"""The columns that say which flow a row is."""

from hashlib import sha1
from socket import AF_INET6, inet_ntop
from typing import Annotated

import numpy as np
import polars as pl

from bartizan.flows.capture.counters import Flow
from bartizan.flows.capture.headers import REPLY_TYPES
from bartizan.flows.capture.packet import ICMP, ICMP6, Packet
from bartizan.native.jit import entry_point, kernel
from bartizan.native.records import Array, Bytes, layout

COMMUNITY_ID = "Community ID"
_OCTETS = pl.lit(pl.Series([str(octet) for octet in range(256)]))
_DOTTED = pl.concat_str((_OCTETS.gather(pl.nth(place)) for place in range(4)), separator=".")
_IPV4_KEY, _IPV6_KEY = 16, 40  # the bytes that a Community ID is made from


def _rows(matrix: Array) -> list[bytes]:
    rows: list[bytes] = matrix.view(f"V{matrix.shape[1]}").ravel().tolist()
    return rows


def _spell(addresses: Array, is_ipv6: Array) -> pl.Series:
    octets = addresses.astype(">u8").view(np.uint8)
    text = pl.DataFrame(octets[:, 12:].astype(np.uint32), orient="row").select(_DOTTED).to_series()
    if is_ipv6.any():
        longer = [inet_ntop(AF_INET6, address) for address in _rows(octets[is_ipv6])]
        text = text.scatter(np.flatnonzero(is_ipv6), longer)
    return text


@kernel
def _write_big(data: Bytes, at: int, size: int, value: int) -> int:
    """Return where the number ends."""
    for offset in range(size):
        data[np.uint64(at + offset)] = np.int64(value) >> 8 * (size - 1 - offset)
    return at + size


@kernel
def _leading_end(packet: Packet) -> int:
    """The lower end comes first in a Community ID, but for ICMP that has no reply."""
    is_icmp = packet.protocol == ICMP or packet.protocol == ICMP6
    if is_icmp and REPLY_TYPES[int(packet.protocol == ICMP6), packet.ports[0]] < 0:
        return 0
    source = packet.addresses[0, 0], packet.addresses[0, 1], packet.ports[0]
    destination = packet.addresses[1, 0], packet.addresses[1, 1], packet.ports[1]
    return int(source > destination)


@entry_point
def _write_keys(flows: Annotated[Array, layout(Flow)], keys: Bytes) -> None:
    """Write the bytes that each flow's Community ID is the hash of, `_IPV6_KEY` apart."""
    for row in range(len(flows)):
        packet: Packet = flows[row].first
        leading = _leading_end(packet)
        at = _write_big(keys, row * _IPV6_KEY, 2, 0)  # the seed
        for end in (leading, 1 - leading):
            if packet.version == 6:
                at = _write_big(keys, at, 8, packet.addresses[end, 0])
            at = _write_big(keys, at, 8 if packet.version == 6 else 4, packet.addresses[end, 1])
        at = _write_big(keys, at, 2, packet.protocol << 8)
        for end in (leading, 1 - leading):
            at = _write_big(keys, at, 2, packet.ports[end])


def _community_ids(flows: Array, is_ipv6: Array) -> pl.Series:
    """Version 1, with seed 0."""
    written = np.empty((len(flows), _IPV6_KEY), np.uint8)
    _write_keys(flows, written.ravel())
    keys = _rows(written[:, :_IPV4_KEY])
    for row, key in zip(np.flatnonzero(is_ipv6).tolist(), _rows(written[is_ipv6]), strict=True):
        keys[row] = key
    digests = [sha1(key, usedforsecurity=False).digest() for key in keys]
    return "1:" + pl.Series(digests, dtype=pl.Binary).bin.encode("base64")


def identify(flows: Array) -> tuple[pl.DataFrame, pl.Series]:
    """CICFlowMeter's first seven columns, and the Community ID."""
    first, source = flows["first"], 2 * np.arange(len(flows)) + flows["first_side"]
    addresses, ports = first["addresses"].reshape(-1, 2), first["ports"].ravel()
    protocols, is_ipv6 = first["protocol"].copy(), first["version"] == 6
    has_ports = (protocols != ICMP) & (protocols != ICMP6)
    columns: dict[str, pl.Series | Array] = {}
    for name, ends in (("Source", source), ("Destination", source ^ 1)):
        columns[f"{name} IP"] = _spell(addresses.take(ends, axis=0), is_ipv6)
        columns[f"{name} Port"] = ports[ends] * has_ports
    parts = "Source IP", "Destination IP", "Source Port", "Destination Port", "Protocol"
    frame = pl.DataFrame(columns | {"Protocol": protocols}).select(
        pl.concat_str(parts, separator="-").alias("Flow ID"),
        pl.all(),
        Timestamp=pl.Series(flows["start"].copy()).cast(pl.Datetime("us", "UTC")),
    )
    return frame, _community_ids(flows, is_ipv6).rename(COMMUNITY_ID)
