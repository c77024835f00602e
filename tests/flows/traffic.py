"""The same connections as a capture, Zeek's conn.log and Suricata's EVE."""

import json
from datetime import UTC, datetime
from random import Random

from testbed.packets import ACK, FIN, PSH, RST, START, SYN, handshake, pcap, tcp, timed

FIELDS = """
    ts uid id.orig_h id.orig_p id.resp_h id.resp_p proto service duration orig_bytes resp_bytes
    conn_state orig_pkts resp_pkts label
"""
SCANNER = "203.0.113.66"


def connections(seed, visits=600, probes=0):
    """Time, client, server, and the size of the answer; a probe is refused, and has none."""
    random = Random(seed)
    usual = [
        (
            n * 2.0,
            (f"10.0.0.{random.randrange(9)}", 2000 + n),
            ("192.0.2.7", 443),
            random.randrange(500, 900),
        )
        for n in range(visits)
    ]
    return sorted(
        usual + [(900 + n / 10, (SCANNER, 999), ("192.0.2.9", n + 1), 0) for n in range(probes)]
    )


def as_capture(rows):
    packets = []
    for time, client, server, size in rows:
        data = [
            tcp(server, client, PSH | ACK, size),
            tcp(client, server, FIN | ACK),
            tcp(server, client, FIN | ACK),
        ]
        refused = [tcp(client, server, SYN), tcp(server, client, RST | ACK, window=0)]
        packets += timed(handshake(client, server) + data if size else refused, time)
    return pcap(sorted(packets))


def zeek_rows(rows):
    for time, client, server, size in rows:
        outcome = (
            ("ssl", 0.5, 90, size, "SF", 3, 3, "Benign")
            if size
            else (*[None] * 4, "REJ", 1, 1, "Malicious")
        )
        yield START + time, f"C{time}", *client, *server, "tcp", *outcome


def as_tsv(rows):
    lines = (
        "\t".join("-" if cell is None else str(cell) for cell in row) for row in zeek_rows(rows)
    )
    return "\n".join(
        ["#separator \\x09", "\t".join(["#fields", *FIELDS.split()]), *lines, ""]
    ).encode()


def as_json(rows):
    pairs = (zip(FIELDS.split(), row, strict=True) for row in zeek_rows(rows))
    return "".join(
        json.dumps({k: v for k, v in row if v is not None}) + "\n" for row in pairs
    ).encode()


def as_eve(rows):
    events = [{"event_type": "stats", "stats": {"uptime": 8}}]
    for time, client, server, size in rows:
        start = f"{datetime.fromtimestamp(START + time, UTC):%FT%T.%f%z}"
        ends = dict(
            zip(("src_ip", "src_port", "dest_ip", "dest_port"), client + server, strict=True)
        )
        flow = {
            "pkts_toserver": 3,
            "pkts_toclient": 3,
            "bytes_toclient": size,
            "start": start,
            "end": start,
        }
        flags = {"tcp_flags_ts": "13", "tcp_flags_tc": "1b" if size else "14"}
        events.append({"event_type": "flow", "proto": "TCP", **ends, "flow": flow, "tcp": flags})
    return "".join(json.dumps(event) + "\n" for event in events).encode()
