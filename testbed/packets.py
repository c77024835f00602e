"""Packets and capture files, built byte by byte."""

import struct
from ipaddress import ip_address

FIN, SYN, RST, PSH, ACK = 1, 2, 4, 8, 16
CLIENT, SERVER = ("10.0.0.1", 40000), ("192.0.2.7", 80)
CLIENT6, SERVER6 = ("2001:db8::1", 40000), ("2001:db8::2", 53)
START = 1_740_909_600
LINKS = {
    "Ethernet": (1, lambda kind: bytes(12) + kind),
    "two VLAN tags": (1, lambda kind: bytes(12) + b"\x88\xa8\0\1\x81\0\0\2" + kind),
    "FabricPath": (1, lambda kind: bytes(12) + b"\x89\3\0\0" + bytes(12) + kind),
    "Linux cooked": (113, lambda kind: bytes(14) + kind),
    "Linux cooked v2": (276, lambda kind: kind + bytes(18)),
    "raw IP": (101, lambda kind: b""),
    "loopback": (0, lambda kind: b"\2\0\0\0" if kind == b"\x08\0" else b"\x1e\0\0\0"),
}


def ip(source, destination, protocol, content, fragment=0):
    addresses = ip_address(source).packed + ip_address(destination).packed
    if ":" in source:
        return struct.pack(">IHBB", 6 << 28, len(content), protocol, 64) + addresses + content
    return (
        struct.pack(">BxHHHBBxx", 0x45, 20 + len(content), 7, fragment, 64, protocol)
        + addresses
        + content
    )


def tcp(source, destination, flags, size=0, window=1000):
    header = struct.pack(">HH8xBBH4x", source[1], destination[1], 5 << 4, flags, window)
    return ip(source[0], destination[0], 6, header + bytes(size))


def datagram(source, destination, size):
    return struct.pack(">HHHxx", source[1], destination[1], 8 + size) + bytes(size)


def udp(source, destination, size=10):
    return ip(source[0], destination[0], 17, datagram(source, destination, size))


def handshake(client=CLIENT, server=SERVER):
    return [
        tcp(client, server, SYN),
        tcp(server, client, SYN | ACK, window=2000),
        tcp(client, server, ACK),
    ]


def timed(packets, start=0, step=0.001):
    return [(start + place * step, packet) for place, packet in enumerate(packets)]


def _frames(packets, link, ticks):
    for time, packet in packets:
        kind = b"\x08\0" if packet[0] >> 4 == 4 else b"\x86\xdd"
        yield START * ticks + round(time * ticks), LINKS[link][1](kind) + packet


def pcap(packets, link="Ethernet", order="<", ticks=10**6, snaplen=65535):
    magic = 0xA1B2C3D4 if ticks == 10**6 else 0xA1B23C4D
    records = (
        struct.pack(f"{order}4I", *divmod(time, ticks), len(frame[:snaplen]), len(frame))
        + frame[:snaplen]
        for time, frame in _frames(packets, link, ticks)
    )
    return struct.pack(f"{order}IHH8xII", magic, 2, 4, snaplen, LINKS[link][0]) + b"".join(records)


def pcapng(packets, link="Ethernet", order="<", ticks=10**6):
    def block(kind, body):
        size = struct.pack(f"{order}I", 12 + len(body := body + bytes(-len(body) % 4)))
        return struct.pack(f"{order}I", kind) + size + body + size

    resolution = struct.pack(f"{order}HHB3x", 9, 1, len(str(ticks)) - 1)
    blocks = [
        block(0x0A0D0D0A, struct.pack(f"{order}IHHq", 0x1A2B3C4D, 1, 0, -1)),
        block(1, struct.pack(f"{order}HxxI", LINKS[link][0], 0) + resolution),
        block(4, bytes(4)),  # names, which hold no packet
    ]
    for time, frame in _frames(packets, link, ticks):
        head = struct.pack(f"{order}5I", 0, *divmod(time, 1 << 32), len(frame), len(frame))
        blocks.append(block(6, head + frame))
    return b"".join(blocks)


# A TCP connection over IPv4 and a UDP exchange over IPv6.
MIXED = timed(
    [
        *handshake(),
        tcp(CLIENT, SERVER, PSH | ACK, 100),
        udp(CLIENT6, SERVER6),
        udp(SERVER6, CLIENT6),
    ]
)
# The server closes first, and the client sends more data before it closes too.
CLOSE = [
    tcp(SERVER, CLIENT, FIN | ACK),
    tcp(CLIENT, SERVER, ACK),
    tcp(CLIENT, SERVER, PSH | ACK, 9),
]
CLOSE += [tcp(CLIENT, SERVER, FIN | ACK), tcp(SERVER, CLIENT, ACK)]
