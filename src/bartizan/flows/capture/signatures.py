"""What others need to know of captures without loading the meter."""

UNLABELLED = "NeedManualLabel"  # CICFlowMeter's label for a flow that has none
PCAPNG = b"\x0a\x0d\x0d\x0a"
# The byte order, and the ticks in a second.
PCAP = {
    b"\xa1\xb2\xc3\xd4": (">", 10**6),
    b"\xd4\xc3\xb2\xa1": ("<", 10**6),
    b"\xa1\xb2\x3c\x4d": (">", 10**9),
    b"\x4d\x3c\xb2\xa1": ("<", 10**9),
}


def is_capture(head: bytes) -> bool:
    return head[:4] == PCAPNG or head[:4] in PCAP
