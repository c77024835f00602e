from datetime import UTC, datetime

import polars as pl
import pytest

from bartizan import InputError
from bartizan.files.tables.times import parse_times
from bartizan.flows.columns import CIC_COLUMNS, standard_name
from bartizan.flows.roles import assign_roles
from bartizan.flows.table import FlowTable
from bartizan.tabular.labels import is_attack, read_classes


@pytest.mark.parametrize(
    "spellings",
    [
        ("Total Backward Packets", " Total Backward Packets", "Tot Bwd Pkts", "Total Bwd packets"),
        ("Total Length of Fwd Packets", "TotLen Fwd Pkts", "Total Length of Fwd Packet"),
        ("Fwd Avg Bytes/Bulk", "Fwd Byts/b Avg", "Fwd Bytes/Bulk Avg"),
        ("Init_Win_bytes_forward", "Init Fwd Win Byts", "FWD Init Win Bytes"),
        ("min_seg_size_forward", "Fwd Seg Size Min"),
        ("CWE Flag Count", "CWR Flag Count"),
        ("Destination Port", "Dst Port", "dst_port"),
    ],
)
def test_cicflowmeters_spellings_are_one_schema(spellings):
    assert set(map(standard_name, spellings)) == {spellings[0]}


def test_no_two_standard_columns_collide():
    assert list(map(standard_name, CIC_COLUMNS)) == list(CIC_COLUMNS)


def test_a_raw_cicflowmeter_file(tmp_path):
    header = b" Fwd Header Length,Flow Bytes/s, Fwd Header Length, Label\r\n"
    rows = b"20,Infinity,20,Web Attack \x96 XSS\r\n,,,\r\n" + header + b"32,NaN,32,BENIGN\r\n"
    (tmp_path / "a.csv").write_bytes(header + rows)
    table = FlowTable(str(tmp_path / "a.csv"))
    assert table.columns == ["Fwd Header Length", "Flow Bytes/s", "Label"]
    (batch,) = table.batches(table.columns, table.columns[:2])
    assert batch["Flow Bytes/s"].to_list() == [float("inf"), None]
    assert read_classes(batch["Label"], None, False).names == ["BENIGN", "Web Attack - XSS"]


@pytest.mark.parametrize(("ending", "last"), [("normal.", "Label"), ("normal,21", "difficulty")])
def test_kdd_files_have_no_header(tmp_path, ending, last):
    (tmp_path / "a.txt").write_text(f"3,tcp,http,SF,{'0,' * 37}{ending}\n" * 2)
    table = FlowTable(str(tmp_path / "a.txt"))
    assert table.columns[-1] == last
    assert table.sample().select("duration", "service").rows() == [("3", "http")] * 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("1.5,2,3\n4,5,6\n", "no header"),
        ("protocol,b,Protocol\n1,2,3\n", "two columns named 'Protocol'"),
    ],
)
def test_unusable_headers(tmp_path, content, cause):
    (tmp_path / "a.csv").write_text(content)
    with pytest.raises(InputError, match=cause):
        FlowTable(str(tmp_path / "a.csv"))


def test_identifiers_are_left_out_by_name_or_content():
    counts = [str(n % 7) for n in range(30)]
    by_name = [
        "Flow ID",
        "Source Port",
        "srcip",
        "Timestamp",
        "difficulty",
        "attack_cat",
        "Unnamed: 0",
        "SourcePort",
        "RowID",
        "isAttack",
    ]
    by_content = {
        "n": [str(n) for n in range(30)],
        "case": [str(n * n) for n in range(30)],
        "peer": ["10.0.0.1"] * 30,
        "when": ["2025-03-02 10:00"] * 30,
        "verdict": ["Normal", "dos"] * 15,
        "flowStart": [str(1_700_000_000_000 + 7 * n) for n in range(30)],
        "odd": ["0", "1"] * 15,
        "y": ["benign", "dos"] * 15,
        "token": [f"t{n}" for n in range(30)],
    }
    features = {"Destination Port": counts, "service": ["http"] * 30, "idle time": counts}
    features |= {
        "num_distinct_ip": counts,
        "priority": ["normal", "low", "low"] * 10,
        "tls": ["1.2.3"] * 30,
    }
    sample = pl.DataFrame(dict.fromkeys(by_name, counts) | by_content | features)
    roles = assign_roles(sample, "y", keep=["Source Port"], drop=["idle time"])
    assert roles.features == [
        "Destination Port",
        "num_distinct_ip",
        "priority",
        "service",
        "Source Port",
        "tls",
    ]
    assert roles.numeric == ["Destination Port", "num_distinct_ip", "Source Port"]
    assert (roles.left_out["peer"], roles.left_out["verdict"]) == ("address", "label")


def test_the_users_benign_label_overrules_the_usual_ones():
    labels = pl.Series(["0", "1", "No Label", None])
    assert is_attack(labels, "1").to_list() == [True, False, None, None]
    assert is_attack(labels, "BENIGN").to_list() == [False, True, None, None]


def test_labels_in_any_spelling():
    labels = pl.Series(
        "y", ["normal.", "A – b", "Normal.", "a \ufffd B", "normal", "A \x96 b", "c"]
    )
    classes = read_classes(labels, None, False)
    assert (classes.names, classes.of_rows.tolist()) == (
        ["normal", "A - b", "c"],
        [0, 1, 0, 1, 0, 1, 2],
    )
    assert read_classes(labels, "C", True).of_rows.tolist() == [1, 1, 1, 1, 1, 1, 0]


@pytest.mark.parametrize(
    ("cells", "day_first", "known"),
    [
        (["2025-03-02T11:00:00+01:00"], False, True),
        (["2025-03-02 10:00:00"], False, True),
        (["1740909600"], False, True),
        (["1740909600000"], False, True),
        (["2/3/2025 10:00"], True, True),
        (["02/03/2025 10:00:00 AM", "14/03/2025 10:00:00 AM"], False, True),
        (["03/02/2025 10:00:00", "03/14/2025 10:00:00"], True, True),
        (["02/03/2025 10:00:00"], False, False),
        (["181"], True, False),
    ],
)
def test_times_are_read_but_never_guessed(cells, day_first, known):
    expected = datetime(2025, 3, 2, 10, tzinfo=UTC) if known else None
    assert parse_times(pl.Series(cells), day_first)[0] == expected
