"""CICFlowMeter's 76 features, from what the meter counted."""

from collections.abc import Callable

import numpy as np

from bartizan.flows.capture.packet import PSH, SECOND, URG
from bartizan.native.records import Array

_FLAGS = ("FIN", "SYN", "RST", "PSH", "ACK", "URG", "ECE", "CWE")  # in the order of their bits
_FLAG_COLUMNS = ("FIN", "SYN", "RST", "PSH", "ACK", "URG", "CWE", "ECE")
# What those columns hold in the public data sets: Java's hash map put the flags in its own order.
_LEGACY_FLAGS = ("RST", "PSH", "ECE", "SYN", "ACK", "FIN", "URG", "CWE")
_BULK = ("Bytes/Bulk", "Packets/Bulk", "Bulk Rate")


def _ratio(top: Array, bottom: Array) -> Array:
    """0 where there is nothing to divide by."""
    quotient: Array = np.divide(top, bottom, out=np.zeros(len(top)), where=bottom > 0)
    return quotient


def _describe(name: str, moments: Array, order: str = "Mean Std Max Min") -> dict[str, Array]:
    count = moments["count"]
    every: dict[str, Callable[[], Array]] = {
        "Total": lambda: moments["total"],
        "Mean": lambda: _ratio(moments["total"], count),
        "Variance": lambda: _ratio(moments["squares"], count - 1),
        "Std": lambda: np.sqrt(_ratio(moments["squares"], count - 1)),
        "Max": lambda: moments["most"],
        "Min": lambda: moments["least"],
    }
    return {f"{name} {kind}": every[kind]() for kind in order.split()}


def _pool(one: Array, other: Array) -> Array:
    """The moments of two sets of values together (Chan's formula)."""
    both = np.empty_like(one)
    both["count"], both["total"] = one["count"] + other["count"], one["total"] + other["total"]
    apart = _ratio(one["total"], one["count"]) - _ratio(other["total"], other["count"])
    both["squares"] = (
        one["squares"]
        + other["squares"]
        + apart**2 * _ratio(one["count"] * other["count"], both["count"])
    )
    both["most"] = np.maximum(one["most"], other["most"])
    leasts = (np.where(part["count"], part["least"], both["most"]) for part in (one, other))
    both["least"] = np.minimum(*leasts)
    return both


def _bulk(name: str, side: Array) -> dict[str, Array]:
    values = (
        _ratio(side["bulk_bytes"], side["bulks"]),
        _ratio(side["bulk_packets"], side["bulks"]),
        _ratio(side["bulk_bytes"], side["bulk_time"] / SECOND),
    )
    return {f"{name} Avg {kind}": value for kind, value in zip(_BULK, values, strict=True)}


def correct(flows: Array) -> dict[str, Array]:
    """In CICFlowMeter's order."""
    forward, backward = flows["sides"][:, 0], flows["sides"][:, 1]
    sent, received = forward["lengths"].copy(), backward["lengths"].copy()
    lengths = _pool(sent, received)
    duration = flows["last"] - flows["start"]
    subflows = flows["subflows"] + 1
    seconds = duration / SECOND
    return {
        "Flow Duration": duration,
        "Total Fwd Packets": sent["count"],
        "Total Backward Packets": received["count"],
        "Total Length of Fwd Packets": sent["total"],
        "Total Length of Bwd Packets": received["total"],
        **_describe("Fwd Packet Length", sent, "Max Min Mean Std"),
        **_describe("Bwd Packet Length", received, "Max Min Mean Std"),
        "Flow Bytes/s": _ratio(lengths["total"], seconds),
        "Flow Packets/s": _ratio(lengths["count"], seconds),
        **_describe("Flow IAT", flows["gaps"].copy()),
        **_describe("Fwd IAT", forward["gaps"].copy(), "Total Mean Std Max Min"),
        **_describe("Bwd IAT", backward["gaps"].copy(), "Total Mean Std Max Min"),
        "Fwd PSH Flags": forward["pushed"],
        "Bwd PSH Flags": backward["pushed"],
        "Fwd URG Flags": forward["urgent"],
        "Bwd URG Flags": backward["urgent"],
        "Fwd Header Length": forward["header_bytes"],
        "Bwd Header Length": backward["header_bytes"],
        "Fwd Packets/s": _ratio(sent["count"], seconds),
        "Bwd Packets/s": _ratio(received["count"], seconds),
        "Min Packet Length": lengths["least"],
        "Max Packet Length": lengths["most"],
        **_describe("Packet Length", lengths, "Mean Std Variance"),
        **{f"{flag} Flag Count": flows["flags"][:, _FLAGS.index(flag)] for flag in _FLAG_COLUMNS},
        "Down/Up Ratio": _ratio(received["count"], sent["count"]),
        "Average Packet Size": _ratio(lengths["total"], lengths["count"]),
        "Avg Fwd Segment Size": _ratio(sent["total"], sent["count"]),
        "Avg Bwd Segment Size": _ratio(received["total"], received["count"]),
        **_bulk("Fwd", forward),
        **_bulk("Bwd", backward),
        "Subflow Fwd Packets": sent["count"] / subflows,
        "Subflow Fwd Bytes": sent["total"] / subflows,
        "Subflow Bwd Packets": received["count"] / subflows,
        "Subflow Bwd Bytes": received["total"] / subflows,
        "Init_Win_bytes_forward": np.where(sent["count"], forward["first_window"], -1),
        "Init_Win_bytes_backward": np.where(received["count"], backward["first_window"], -1),
        "act_data_pkt_fwd": forward["with_payload"],
        "min_seg_size_forward": forward["least_header"],
        **_describe("Active", flows["active"].copy()),
        **_describe("Idle", flows["idle"].copy()),
    }


def cic2017(flows: Array) -> dict[str, Array]:
    """The same, with the quirks of the meter that made CICIDS2017."""
    features, first = correct(flows), flows["first"]
    sent, received = (flows["sides"]["lengths"][:, side] for side in (0, 1))
    goes = {"Fwd": flows["first_side"] == 0, "Bwd": flows["first_side"] == 1}
    again = np.zeros_like(sent)  # the first packet counts twice
    again["count"] = 1
    again["total"] = again["least"] = again["most"] = first["payload"]
    lengths, packets = _pool(_pool(sent, received), again), sent["count"] + received["count"]
    seconds = features["Flow Duration"] / SECOND
    with np.errstate(divide="ignore", invalid="ignore"):
        rates = {
            "Flow Bytes/s": (sent["total"] + received["total"]) / seconds,
            "Flow Packets/s": packets / seconds,
        }
    for name, side in (("Fwd", sent), ("Bwd", received)):
        features[f"{name} PSH Flags"] = (first["flags"] & PSH != 0) * goes[name] * 1
        features[f"{name} URG Flags"] = (first["flags"] & URG != 0) * goes[name] * 1
        features |= {f"{name} Avg {kind}": np.zeros(len(flows)) for kind in _BULK}
        features |= {
            f"Subflow {name} Packets": side["count"],
            f"Subflow {name} Bytes": side["total"],
        }
    for column, flag in zip(_FLAG_COLUMNS, _LEGACY_FLAGS, strict=True):
        features[f"{column} Flag Count"] = first["flags"] >> _FLAGS.index(flag) & 1
    return (
        features
        | rates
        | _describe("Packet Length", lengths, "Mean Std Variance")
        | {
            "Down/Up Ratio": np.floor(features["Down/Up Ratio"]),
            "Average Packet Size": lengths["total"] / packets,
            "Init_Win_bytes_forward": np.where(goes["Fwd"], first["window"], -1),
            "Init_Win_bytes_backward": np.where(
                received["count"], flows["sides"]["last_window"][:, 1], -1
            ),
            "act_data_pkt_fwd": features["act_data_pkt_fwd"]
            - (goes["Fwd"] & (first["payload"] > 0)),
            "min_seg_size_forward": features["min_seg_size_forward"] * goes["Fwd"],
        }
    )
