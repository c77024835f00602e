from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bartizan.web.logs.batches import parse
from tests.web.logs.columns import read_columns

HEAD = '192.0.2.1 - - [02/Mar/2025:10:00:00 +0100] "'


def entry(line):
    (batch,) = parse(line if isinstance(line, bytes) else line.encode())
    return SimpleNamespace(**{name: one[0] for name, one in read_columns(batch).items()})


def nginx_escape(text):
    plain = set(range(0x20, 0x7F)) - set(b'"\\')
    return "".join(chr(byte) if byte in plain else f"\\x{byte:02X}" for byte in text.encode())


def apache_escape(text):
    return nginx_escape(text).replace(r"\x5C", r"\\").replace(r"\x22", r"\"")


TEXT = st.lists(st.sampled_from([*'"\\[] -a1é\n', '] "', " 200 ", " - "]), max_size=8).map(
    lambda pieces: "x{}x".format("".join(pieces))
)


@given(TEXT, TEXT, TEXT, TEXT, st.sampled_from([nginx_escape, apache_escape]))
def test_a_client_cannot_shift_the_fields(log_line, user, target, referer, agent, escape):
    parts = {"target": "/" + target, "referer": referer, "agent": agent, "user": user}
    found = entry(log_line(status=404, **{name: escape(part) for name, part in parts.items()}))
    assert (found.client, found.method, found.status) == ("192.0.2.1", "GET", 404)
    assert (found.target, found.referer, found.agent) == ("/" + target, referer, agent)
    assert found.time == datetime(2025, 3, 2, 9, tzinfo=UTC)


@given(st.binary())
def test_any_bytes_give_lines_and_spans_within_them(chunk):
    batches = list(parse(chunk))
    assert sum(len(batch.lines) for batch in batches) == len(
        chunk.removesuffix(b"\n").split(b"\n")
    ) * bool(chunk)
    for batch in batches:
        for start, end in batch.inputs[["start", "end"]].tolist():
            assert 0 <= start < end <= len(chunk)
            assert b"\n" not in chunk[start:end]


@pytest.mark.parametrize(
    ("line", "client", "method", "target"),
    [
        (HEAD + 'GET /a HTTP/1.0" 200 -', "192.0.2.1", "GET", "/a"),
        (HEAD + 'GET /a b c HTTP/2.0" 400 0 "-" "-" ', "192.0.2.1", "GET", "/a b c"),
        (HEAD + 'GET /a" 200 5', "192.0.2.1", "GET", "/a"),
        (HEAD + 'GET /a"b" HTTP/1.1" 200 5', "192.0.2.1", "GET", '/a"b"'),
        (HEAD + '-" 408 0 "-" "-"', "192.0.2.1", "", ""),
        (HEAD + r'\x16\x03\x01" 400 0 "-" "-"', "192.0.2.1", "", "\x16\x03\x01"),
        (
            HEAD.replace("192.0.2.1", "gw.example.net") + 'GET /a HTTP/1.1" 200 5',
            "gw.example.net",
            "GET",
            "/a",
        ),
        (
            "shop.example:443 " + HEAD + 'PUT /a HTTP/1.1" 200 5 "-" "-" 0.2',
            "192.0.2.1",
            "PUT",
            "/a",
        ),
        ("https://shop.example/a?b=c\r\n", "", "", "https://shop.example/a?b=c"),
        ("/var/log/a.log:" + HEAD + 'GET /a" 200 5', "192.0.2.1", "GET", "/a"),
        ("<30>1 web nginx 812 - - " + HEAD + 'GET /a" 200 5', "192.0.2.1", "GET", "/a"),
        (HEAD.replace("- -", "- 9.9.9.9 - -") + 'GET /a" 200 5', "192.0.2.1", "GET", "/a"),
        ("shop.example/a", "", "", "shop.example/a"),
        ("  /a?b=c", "", "", "/a?b=c"),
    ],
)
def test_known_lines(line, client, method, target):
    found = entry(line)
    assert (found.unparsed, found.client, found.method, found.target) == (
        "",
        client,
        method,
        target,
    )


@pytest.mark.parametrize(
    "line",
    [
        HEAD + "GET /a HTTP/1.",
        "hello",
        "/\x01\x02",
        HEAD[:-1] + '[../a] "GET /" 200 5',
        '{"unheard_of": "/a"}',
        '{"path": "/a"',
        "2025/03/02 [error] x",
    ],
)
def test_other_lines_are_not_taken_for_requests(line):
    assert entry(line).unparsed == line
