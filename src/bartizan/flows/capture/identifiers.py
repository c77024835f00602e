"""The columns that say which flow a row is."""

from hashlib import sha1
from socket import AF_INET6, inet_ntop

import numpy as np
import polars as pl

from bartizan.flows.capture.headers import REPLY_TYPES
from bartizan.flows.capture.packet import ICMP, ICMP6
from bartizan.native.records import Array

COMMUNITY_ID = "Community ID"
_OCTETS = pl.Series([str(octet) for octet in range(256)])


def _packed(packets: Array) -> Array:
    """(flows, 2, 18): each end's address and port, as the network spells them."""
    addresses = np.ascontiguousarray(packets["addresses"], ">u8").view(np.uint8)
    ports = np.ascontiguousarray(packets["ports"][..., None], ">u2").view(np.uint8)
    return np.concatenate([addresses, ports], axis=2)


def _spell(addresses: Array, is_ipv6: Array) -> pl.Series:
    octets = (_OCTETS.gather(np.ascontiguousarray(addresses[:, place])) for place in range(12, 16))
    text = pl.select(pl.concat_str(octets, separator=".")).to_series()
    if is_ipv6.any():
        longer = [inet_ntop(AF_INET6, address) for address in _rows(addresses[is_ipv6])]
        text = text.scatter(np.flatnonzero(is_ipv6), longer)
    return text


def _rows(matrix: Array) -> list[bytes]:
    rows: list[bytes] = np.ascontiguousarray(matrix).view(f"V{matrix.shape[1]}").ravel().tolist()
    return rows


def _community_ids(first: Array, ends: Array) -> pl.Series:
    """Version 1, with seed 0. The lower end comes first, but for ICMP that has no reply."""
    protocols = first["protocol"]
    is_icmp = np.isin(protocols, (ICMP, ICMP6))
    is_one_way = is_icmp & (REPLY_TYPES[(protocols == ICMP6) * 1, first["ports"][:, 0] & 255] < 0)
    spelled = ends.view("S18")[..., 0]
    ends = np.where(
        ((spelled[:, 0] > spelled[:, 1]) & ~is_one_way)[:, None, None], ends[:, ::-1], ends
    )
    digests = np.empty(len(first), object)
    for version, start in ((4, 12), (6, 0)):
        own = ends[chosen := first["version"] == version]
        zeros = np.zeros((len(own), 1), np.uint8)
        protocol = protocols[chosen, None].astype(np.uint8)
        addresses, ports = own[:, :, start:16].swapaxes(0, 1), own[:, :, 16:].swapaxes(0, 1)
        keys = _rows(np.hstack([zeros, zeros, *addresses, protocol, zeros, *ports]))
        digests[chosen] = [sha1(key, usedforsecurity=False).digest() for key in keys]
    return "1:" + pl.Series(digests.tolist(), dtype=pl.Binary).bin.encode("base64")


def identify(flows: Array) -> tuple[pl.DataFrame, pl.Series]:
    """CICFlowMeter's first seven columns, and the Community ID."""
    first = flows["first"]
    ends, rows, source = _packed(first), np.arange(len(flows)), flows["first_side"]
    ports = first["ports"] * ~np.isin(first["protocol"], (ICMP, ICMP6))[:, None]
    columns: dict[str, pl.Series | Array] = {}
    for name, end in (("Source", source), ("Destination", 1 - source)):
        columns[f"{name} IP"] = _spell(ends[rows, end, :16], first["version"] == 6)
        columns[f"{name} Port"] = ports[rows, end]
    parts = "Source IP", "Destination IP", "Source Port", "Destination Port", "Protocol"
    frame = pl.DataFrame(columns | {"Protocol": first["protocol"].copy()}).select(
        pl.concat_str(parts, separator="-").alias("Flow ID"),
        pl.all(),
        Timestamp=pl.Series(flows["start"].copy()).cast(pl.Datetime("us", "UTC")),
    )
    return frame, _community_ids(first, ends).rename(COMMUNITY_ID)
