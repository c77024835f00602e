import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bartizan.web.logs.batches import parse
from bartizan.web.logs.layouts import BY_SHAPE, from_header, from_template
from testbed.log_writers import USUAL, XSS, combined
from tests.web.logs.columns import read_columns

PROXY, CLIENT, FORGED = "192.0.2.20", "203.0.113.5", "198.51.100.7"


def main(peer, forwarded):
    return f'{combined(USUAL._replace(client=peer))} "{forwarded}"'


def caddy(peer, **headers):
    return json.dumps({"request": {"remote_ip": peer, "uri": "/", "headers": headers}})


def traefik(peer, **headers):
    headers = {f"request_{name}": value for name, (value,) in headers.items()}
    return json.dumps({"ClientHost": peer, "RequestPath": "/", **headers})


def by_template(peer, forwarded):
    return f'"{forwarded}" {peer} /'


FORMATS = {
    "main": (main, BY_SHAPE),
    "nginx JSON": (
        lambda peer, sent: json.dumps({"http_x_forwarded_for": sent, "ip": peer, "uri": "/"}),
        BY_SHAPE,
    ),
    "Caddy": (lambda peer, sent: caddy(peer, **{"X-Forwarded-For": sent.split(", ")}), BY_SHAPE),
    "Traefik": (lambda peer, sent: traefik(peer, **{"X-Forwarded-For": [sent]}), BY_SHAPE),
    "IIS": (
        lambda peer, sent: f"{peer} / {sent.replace(' ', '+')}",
        from_header(b"#Fields: c-ip cs-uri-stem X-Forwarded-For"),
    ),
    "Apache": (by_template, from_template('"%{X-Forwarded-For}i" %h %U')),
    "X-Real-IP": (by_template, from_template('"$http_x_real_ip" $remote_addr $uri')),
    "Cloudflare": (by_template, from_template('"$http_cf_connecting_ip" $remote_addr $uri')),
}


def read(lines, trusted=(PROXY,), layout=BY_SHAPE):
    (batch,) = parse("\n".join(lines).encode(), layout)
    return read_columns(batch, trusted)


@pytest.mark.parametrize("name", FORMATS)
def test_only_a_trusted_peer_names_the_client(name):
    write, layout = FORMATS[name]
    lines = [
        write(PROXY, CLIENT),
        write(CLIENT, FORGED),
        write(PROXY, f"{FORGED}, {CLIENT}:4711, {PROXY}"),
        write(PROXY, f"{FORGED}, " * 700 + "[2001:db8::7]:4711"),
        write(PROXY, "-"),
    ]
    columns = read(lines, layout=layout)
    assert columns["client"] == [CLIENT, CLIENT, CLIENT, "2001:db8::7", PROXY]
    assert columns["has_forwarded"] == [True, True, True, True, False]
    assert read(lines, (), layout)["client"] == [PROXY, CLIENT, PROXY, PROXY, PROXY]


@pytest.mark.parametrize("name", FORMATS)
def test_a_forwarded_address_is_inspected(name):
    write, layout = FORMATS[name]
    (batch,) = parse(write(PROXY, f"{XSS}, {CLIENT}").encode(), layout)
    inspected = [batch.data[a:b].tobytes() for a, b in batch.inputs[["start", "end"]].tolist()]
    assert any(XSS.encode() in text for text in inspected)


@pytest.mark.parametrize(
    ("written", "client"),
    [
        (f'"{CLIENT}"', CLIENT),
        (f"{CLIENT}, {PROXY}", CLIENT),
        (f'"{FORGED}, {CLIENT},{PROXY}"', CLIENT),
        (f"shop.example:443 {FORGED}, {CLIENT}", CLIENT),
        (f"{CLIENT}:4711", CLIENT),
        (f"::ffff:{CLIENT}", CLIENT),
        ("::ffff:cb00:7105", CLIENT),
        ("[2001:db8::7]:4711", "2001:db8::7"),
        (f"access.log:12:{CLIENT}, {PROXY}", CLIENT),
        ("access.log:2001:db8::7", "2001:db8::7"),
        ("unix:", "unix:"),
    ],
)
def test_a_client_in_any_spelling(written, client):
    assert read([combined(USUAL._replace(client=written))])["client"] == [client]


@given(st.ip_addresses())
def test_a_bare_address_is_kept(address):
    expected = getattr(address, "ipv4_mapped", None) or address
    assert read([main(address, "-")])["client"] == [str(expected)]


def test_a_socket_may_be_a_trusted_proxy():
    assert read([main("unix:", CLIENT), caddy("@", **{"X-Real-Ip": [CLIENT]})], ["unix"])[
        "client"
    ] == [CLIENT, CLIENT]


@pytest.mark.parametrize("third", ["0.002", "shop.example", "session=Hunter9", ""])
def test_a_third_field_may_be_something_else(third):
    columns = read([main(PROXY, third)])
    assert (columns["client"], columns["has_forwarded"]) == ([PROXY], [False])


@pytest.mark.parametrize("write", [caddy, traefik])
@pytest.mark.parametrize(
    ("honest", "forged", "client"),
    [
        ("X-Forwarded-For", "X-Real-Ip", CLIENT),
        ("X-Forwarded-For", "X_forwarded_for", CLIENT),
        ("X-Real-Ip", "X_real_ip", CLIENT),
        ("X-Real-Ip", "Cf-Connecting-Ip", PROXY),
    ],
)
def test_another_header_cannot_frame_someone(write, honest, forged, client):
    headers = [(honest, [CLIENT]), (forged, [FORGED])]
    lines = [write(PROXY, **dict(order)) for order in (headers, headers[::-1])]
    assert read(lines)["client"] == [client, client]
