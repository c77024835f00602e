import gzip
import statistics
import struct
from base64 import b64encode
from contextlib import suppress
from datetime import UTC, datetime
from hashlib import sha1
from ipaddress import ip_address

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from bartizan import InputError, extract_flows
from bartizan.flows.capture.extract import FlowExtractor
from bartizan.flows.columns import CIC_COLUMNS
from testbed.packets import (
    ACK,
    CLIENT,
    CLIENT6,
    CLOSE,
    LINKS,
    MIXED,
    PSH,
    RST,
    SERVER,
    SERVER6,
    START,
    SYN,
    datagram,
    handshake,
    ip,
    pcap,
    pcapng,
    tcp,
    timed,
    udp,
)


def meter(*pieces, dialect="correct"):
    extractor = FlowExtractor(dialect)
    return pl.concat(extractor.flows([("a.pcap", pieces)])), extractor


def flows(packets, *columns, dialect="correct", **options):
    return (
        meter(pcap(packets, **options), dialect=dialect)[0].sort("Timestamp").select(columns).rows()
    )


@pytest.mark.parametrize("link", LINKS)
@pytest.mark.parametrize("write", [pcap, pcapng])
@pytest.mark.parametrize(("order", "ticks"), [("<", 10**6), (">", 10**9)])
def test_the_same_packets_give_the_same_flows(link, write, order, ticks):
    expected = meter(pcap(MIXED))[0]
    assert expected["Flow ID"].to_list() == [
        "10.0.0.1-192.0.2.7-40000-80-6",
        "2001:db8::1-2001:db8::2-40000-53-17",
    ]
    assert expected["Timestamp"][0] == datetime.fromtimestamp(START, UTC)
    assert set(expected.columns) == {*CIC_COLUMNS, "Community ID"}
    assert_frame_equal(meter(write(MIXED, link, order, ticks))[0], expected)


@given(st.sampled_from([pcap, pcapng]), st.integers(1, 90))
def test_it_does_not_matter_how_the_bytes_arrive(write, size):
    content = write(MIXED)
    pieces = (content[start : start + size] for start in range(0, len(content), size))
    assert_frame_equal(meter(*pieces)[0], meter(content)[0])


@given(
    st.sampled_from([pcap, pcapng]), st.lists(st.tuples(st.integers(0, 500), st.integers(0, 255)))
)
def test_a_damaged_file_is_refused_or_accounted_for(write, changes):
    content = bytearray(write(MIXED))
    for place, byte in changes:
        content[place] = byte
    with suppress(InputError):
        found, extractor = meter(bytes(content))
        packets = found["Total Fwd Packets"].sum() + found["Total Backward Packets"].sum()
        assert f" {packets} are in flows" in extractor.account()


def test_a_close_belongs_to_its_flow_and_a_new_handshake_does_not():
    packets = timed([*handshake(), *CLOSE, *handshake(), tcp(SERVER, CLIENT, RST)])
    counts = ("Total Fwd Packets", "Total Backward Packets", "FIN Flag Count", "RST Flag Count")
    assert flows(packets, *counts) == [(5, 3, 2, 0), (2, 2, 0, 1)]


def test_flags_are_counted():
    pushes = [tcp(CLIENT, SERVER, PSH | ACK, 5)] * 3 + [tcp(SERVER, CLIENT, PSH | ACK, 5)] * 2
    assert flows(
        timed(handshake() + pushes), "Fwd PSH Flags", "Bwd PSH Flags", "PSH Flag Count"
    ) == [(3, 2, 5)]


def test_lengths_come_from_the_headers():
    assert flows(timed([tcp(CLIENT, SERVER, ACK, 1000)]), "Max Packet Length", snaplen=96) == [
        (1000,)
    ]
    assert flows(timed([tcp(CLIENT, SERVER, ACK) + bytes(6)]), "Max Packet Length") == [
        (0,)
    ]  # padding


def test_packets_out_of_order():
    opening, answer, _ = handshake()
    columns = "Source IP", "Flow Duration", "Flow IAT Min"
    assert flows([(1.001, answer), (1.0, opening)], *columns) == [(CLIENT[0], 1000, 1000)]


@given(
    st.lists(
        st.tuples(st.integers(1, 8000), st.integers(0, 1400), st.booleans()),
        min_size=3,
        max_size=12,
    )
)
def test_statistics_equal_those_of_the_standard_library(steps):
    gaps, sizes, _ = zip(*steps, strict=True)
    packets = [
        (sum(gaps[: n + 1]) / 1000, udp(*(CLIENT, SERVER)[:: -1 if back else 1], size))
        for n, (_, size, back) in enumerate(steps)
    ]
    columns = "Packet Length Std", "Min Packet Length", "Flow IAT Std", "Idle Max"
    idle = max((gap for gap in gaps[1:] if gap > 5000), default=0)
    expected = statistics.stdev(sizes), min(sizes), 1000 * statistics.stdev(gaps[1:]), 1000 * idle
    assert flows(packets, *columns) == [pytest.approx(expected)]


def test_bulk_transfers_and_bursts():
    burst = [tcp(SERVER, CLIENT, ACK, 100)] * 5
    packets = timed(handshake() + burst) + timed(burst[:3], start=10)
    columns = (
        "Bwd Avg Bytes/Bulk",
        "Bwd Avg Bulk Rate",
        "Subflow Bwd Bytes",
        "Active Max",
        "Active Min",
    )
    assert flows(packets, *columns) == [(500, 125_000, 400, 7000, 2000)]


@pytest.mark.parametrize("dialect", ["correct", "cic2017"])
def test_a_long_connection_keeps_its_direction(dialect):
    packets = timed(handshake()) + timed([tcp(SERVER, CLIENT, ACK, 9)] * 2, start=500)
    assert flows(packets, "Source Port", "Total Fwd Packets", dialect=dialect) == [
        (40000, 2),
        (40000, 0),
    ]


def test_the_quirks_of_cic2017():
    packets = timed([tcp(CLIENT, SERVER, SYN, 30), *handshake()[1:], *CLOSE, udp(CLIENT, SERVER)])
    found, extractor = meter(pcap(packets), dialect="cic2017")
    first, second = found.to_dicts()
    assert (first["PSH Flag Count"], first["SYN Flag Count"], first["FIN Flag Count"]) == (1, 0, 0)
    assert (first["Packet Length Mean"], first["Average Packet Size"]) == (12, 15)
    assert (first["Init_Win_bytes_backward"], first["act_data_pkt_fwd"]) == (1000, 0)
    assert (second["Total Fwd Packets"], second["Down/Up Ratio"]) == (3, 0)
    assert "9 packets, 7 are in flows; 2 alone in their flow" in extractor.account()


def test_fragments_join_their_flow_in_any_order():
    whole, ends = datagram(CLIENT, SERVER, 2000), (CLIENT[0], SERVER[0])
    over_ipv4 = [ip(*ends, 17, whole[1480:], 185), ip(*ends, 17, whole[:1480], 0x2000)]
    options = struct.pack(">BB6x", 44, 0)  # hop-by-hop, before the fragment header
    over_ipv6 = [
        ip(CLIENT6[0], SERVER6[0], 0, options + struct.pack(">BxHI", 17, place, 7) + part)
        for place, part in ((1, whole[:1232]), (1232, whole[1232:]))
    ]
    columns = "Destination Port", "Protocol", "Total Fwd Packets", "Total Length of Fwd Packets"
    assert flows(timed(over_ipv4 + over_ipv6), *columns) == [(80, 17, 2, 2000)] * 2


def test_community_ids_equal_the_specifications_examples():
    echo = ip("192.168.0.1", "192.168.0.89", 1, bytes(8))  # a reply
    packets = timed([tcp(("66.35.250.204", 80), ("128.232.110.120", 34855), ACK), echo])
    assert flows(packets, "Community ID") == [
        ("1:LQU9qZlK+B5F3KDmev6m5PMibrg=",),
        ("1:X0snYXpgwiv9TZtqg64sgzUn6Dk=",),
    ]


def test_every_packet_is_accounted_for():
    ends = CLIENT[0], SERVER[0]
    packets = [
        udp(CLIENT, SERVER),
        ip(*ends, 47, bytes(8)),
        ip(*ends, 6, bytes(4)),
        ip(*ends, 17, bytes(8), 9),
    ]
    assert meter(pcap(timed([*packets, udp(CLIENT, SERVER)[:22]])))[1].account() == (
        "Of 5 packets, 1 are in flows; 1 not TCP, UDP or ICMP; 1 captured too short to hold their "
        "headers; 1 malformed; 1 fragments whose first part is missing."
    )


@pytest.mark.parametrize("write", [pcap, pcapng])
def test_an_unknown_link_type_is_named(write, monkeypatch):
    monkeypatch.setitem(LINKS, "radio", (127, bytes))
    with pytest.raises(InputError, match=r"link type 127 \(802.11 with radiotap\)"):
        meter(write(MIXED, "radio"))


def test_a_rotated_set_is_one_capture_and_a_cut_is_reported(tmp_path):
    (tmp_path / "a10").write_bytes(pcapng(MIXED[2:])[:-10])
    (tmp_path / "a9").write_bytes(gzip.compress(pcap(MIXED[:2])))
    with pytest.warns(UserWarning, match=r"a10 is cut short at byte \d+, after 3 packets"):
        found = extract_flows(tmp_path / "a10", tmp_path / "a9")
    assert_frame_equal(found, meter(pcap(MIXED[:-1]))[0])


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_the_command_on_a_pipe(bartizan, tmp_path, suffix):
    path, two = tmp_path / f"flows.{suffix}", timed([udp(CLIENT, SERVER)] * 2, step=1)
    done = bartizan("flows", "extract", "-", "--output", path, stdin=pcap(two))
    assert (done.returncode, done.stdout) == (
        0,
        f"Of 2 packets, 2 are in flows. Wrote 1 flow to {path}\n",
    )
    written = pl.read_csv(path, try_parse_dates=True) if suffix == "csv" else pl.read_parquet(path)
    assert_frame_equal(written, meter(pcap(two))[0], check_dtypes=False)
    done = bartizan(
        "flows", "extract", "-", "--output", path, stdin=b"not a capture, but a long sentence"
    )
    assert (done.returncode, list(tmp_path.iterdir())) == (2, [path])


def test_flows_are_found_again_after_the_table_has_grown():
    clients = [(CLIENT[0], port) for port in range(1024, 4024)]
    closed = [tcp(client, SERVER, RST) for client in clients[:300]]  # these leave free slots
    asked, answered = ([udp(*(one, SERVER)[::way]) for one in clients] for way in (1, -1))
    packets = timed(closed) + timed(asked + answered, start=2)
    counts = flows(packets, "Total Fwd Packets", "Total Backward Packets")
    assert counts == [(1, 0)] * len(closed) + [(1, 1)] * len(clients)


@given(st.sampled_from([pcap, pcapng]), st.integers(1, 1700))
def test_a_packet_that_is_cut_in_two_is_sorted_with_the_next_piece(write, missing):
    late, early = (2, udp(SERVER, CLIENT, 2000)), (1, udp(CLIENT, SERVER))
    content, cut = write([late, early]), len(write([late])) - missing
    found, extractor = meter(content[:cut], content[cut:] + bytes(3))
    assert_frame_equal(found, meter(content)[0])
    assert extractor.warnings == [f"a.pcap is cut short at byte {len(content):,}, after 2 packets"]


@pytest.mark.parametrize("way", [1, -1])
def test_a_community_id_over_ipv6_is_the_hash_that_the_specification_gives(way):
    low, high = ("2001:db8::ff", 40000), ("fe80::1", 53)
    key = struct.pack(
        ">H16s16sBxHH", 0, ip_address(low[0]).packed, ip_address(high[0]).packed, 17, 40000, 53
    )
    found = flows(timed([udp(CLIENT, SERVER), udp(*(low, high)[::way])]), "Community ID")
    assert found[1] == ("1:" + b64encode(sha1(key, usedforsecurity=False).digest()).decode(),)
