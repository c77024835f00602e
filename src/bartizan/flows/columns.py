"""The column names of well-known flow tables, and when two spellings mean one column."""

import re
from functools import cache
from typing import Literal, TypeAlias, cast, get_args

from bartizan.errors import ModelError

# What turned packets into flows: our meter, in one of its two dialects, or a sensor.
Exporter: TypeAlias = Literal["correct", "cic2017", "zeek", "suricata"]


def _each(pattern: str, *parts: str) -> list[str]:
    return [pattern.format(part) for part in parts]


FLOW_ID, TIMESTAMP, PROTOCOL = "Flow ID", "Timestamp", "Protocol"
SOURCE_IP, SOURCE_PORT = "Source IP", "Source Port"
DESTINATION_IP, DESTINATION_PORT = "Destination IP", "Destination Port"
SOURCE, DESTINATION = (SOURCE_IP, SOURCE_PORT), (DESTINATION_IP, DESTINATION_PORT)

REPEATED_BY_CIC = "Fwd Header Length"
_MOMENTS = ("Mean", "Std", "Max", "Min")
# CICFlowMeter's columns, as the CICIDS2017 files spell them.
CIC_COLUMNS = (
    *(FLOW_ID, SOURCE_IP, SOURCE_PORT, DESTINATION_IP, DESTINATION_PORT, PROTOCOL, TIMESTAMP),
    "Flow Duration",
    *_each("Total {} Packets", "Fwd", "Backward"),
    *_each("Total Length of {} Packets", "Fwd", "Bwd"),
    *_each("Fwd Packet Length {}", *_MOMENTS),
    *_each("Bwd Packet Length {}", *_MOMENTS),
    "Flow Bytes/s",
    *_each("{} Packets/s", "Flow", "Fwd", "Bwd"),
    *_each("Flow IAT {}", *_MOMENTS),
    *_each("Fwd IAT {}", "Total", *_MOMENTS),
    *_each("Bwd IAT {}", "Total", *_MOMENTS),
    *_each("{} Flags", "Fwd PSH", "Bwd PSH", "Fwd URG", "Bwd URG"),
    *_each("{} Header Length", "Fwd", "Bwd"),
    *_each("{} Packet Length", "Min", "Max"),
    *_each("Packet Length {}", "Mean", "Std", "Variance"),
    *_each("{} Flag Count", "FIN", "SYN", "RST", "PSH", "ACK", "URG", "CWE", "ECE"),
    *("Down/Up Ratio", "Average Packet Size"),
    *_each("Avg {} Segment Size", "Fwd", "Bwd"),
    *_each("Fwd Avg {}", "Bytes/Bulk", "Packets/Bulk", "Bulk Rate"),
    *_each("Bwd Avg {}", "Bytes/Bulk", "Packets/Bulk", "Bulk Rate"),
    *_each("Subflow {}", "Fwd Packets", "Fwd Bytes", "Bwd Packets", "Bwd Bytes"),
    *_each("Init_Win_bytes_{}", "forward", "backward"),
    *("act_data_pkt_fwd", "min_seg_size_forward"),
    *_each("Active {}", *_MOMENTS),
    *_each("Idle {}", *_MOMENTS),
    "Label",
)
# KDD-99 ends with the label, and NSL-KDD with the difficulty.
KDD_COLUMNS = """
    duration protocol_type service flag src_bytes dst_bytes land wrong_fragment urgent hot
    num_failed_logins logged_in num_compromised root_shell su_attempted num_root num_file_creations
    num_shells num_access_files num_outbound_cmds is_host_login is_guest_login count srv_count
    serror_rate srv_serror_rate rerror_rate srv_rerror_rate same_srv_rate diff_srv_rate
    srv_diff_host_rate dst_host_count dst_host_srv_count dst_host_same_srv_rate
    dst_host_diff_srv_rate dst_host_same_src_port_rate dst_host_srv_diff_host_rate
    dst_host_serror_rate dst_host_srv_serror_rate dst_host_rerror_rate dst_host_srv_rerror_rate
    Label difficulty
""".split()  # noqa: SIM905
_KDD_FEATURES = 41

# fmt: off
_ABBREVIATIONS = {
    "average": "avg", "b": "bulk", "backward": "bwd", "blk": "bulk", "byts": "bytes",
    "cnt": "count", "cwr": "cwe", "dest": "destination", "dst": "destination", "forward": "fwd",
    "len": "length", "of": "", "packets": "packet", "pkt": "packet", "pkts": "packet",
    "seg": "segment", "src": "source", "tot": "total", "totlen": "total length", "var": "variance",
}
# fmt: on


def words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.casefold())


def _cic_key(name: str) -> tuple[str, ...]:
    """A key that is equal across CICFlowMeter's versions, which abbreviate and reorder words."""
    return tuple(sorted(" ".join(_ABBREVIATIONS.get(word, word) for word in words(name)).split()))


_CIC_NAMES = {_cic_key(name): name for name in CIC_COLUMNS}
_CIC_NAMES[_cic_key("Fwd Header Length.1")] = REPEATED_BY_CIC  # as pandas renames the repeat


@cache
def standard_name(name: str) -> str:
    """CICIDS2017's spelling of a CICFlowMeter column. Any other name is only trimmed."""
    return _CIC_NAMES.get(_cic_key(name), name.strip())


def name_key(name: str) -> str:
    """A key to compare column names by. It ignores case, spacing and the CICFlowMeter version."""
    return re.sub(r"[\s_]+", "", standard_name(name).casefold())


def headerless_names(first_row: list[str]) -> list[str] | None:
    """The names of a KDD-99 or NSL-KDD file, if this is a row of one."""
    fits = _KDD_FEATURES <= len(first_row) <= len(KDD_COLUMNS)
    is_kdd = fits and first_row[1].lower() in ("tcp", "udp", "icmp")
    return KDD_COLUMNS[: len(first_row)] if is_kdd else None


def exporter_named(name: str | None) -> Exporter | None:
    """Return the exporter that a model's card names."""
    if name is not None and name not in get_args(Exporter):
        raise ModelError(f"the model is for flows of the unknown dialect {name!r}")
    return cast(Exporter | None, name)
