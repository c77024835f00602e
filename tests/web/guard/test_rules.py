"""Scoped exclusions, routes, deny rules, bans and refusals, through the middlewares."""

import asyncio
import base64
import gzip
import json
from urllib.parse import quote

import pytest

from bartizan import asgi, wsgi
from testbed.disguises import FORM, JSON, MULTIPART, multipart
from testbed.wsgi import call, echo

ATTACK = "/a?q=" + quote("<svg onload=alert(2)>")
RULES = [
    {"path": "/admin/*", "name": "No admin"},
    {"methods": ["delete"], "hosts": ["shop.example"]},
    {"clients": ["203.0.113.0/24"]},
    {"text": "OpenSesame"},
    {"text": "évil twin"},
    {"text": "root", "field": "body.user.role"},
    {"text": "root", "field": "query.role"},
]


class Unread:
    def read(self, _):
        pytest.fail("the body was read")


@pytest.fixture(scope="module")
def guard():
    excused = [{"path": "/admin/*"}, {"field": "query.q"}]
    return wsgi.Guard(echo, deny=RULES, exclude=excused, trusted_proxies=["192.0.2.1"])


@pytest.fixture
def alerts(caplog):
    return lambda: [one.alert for one in caplog.records if hasattr(one, "alert")]


@pytest.mark.parametrize(
    "sent",
    [
        ("/admin/users",),
        ("/x/..;/Admin",),
        ("/", b"", {"Host": "Shop.example.:443", "X-HTTP-Method-Override": "Delete"}),
        ("/", b"", {"X-Forwarded-For": "203.0.113.9"}),
        ("/?q=opensesame",),
        ("/?q=%254Fpen%2553esame",),
        ("/?opensesame=1",),
        ("/?q=%C3%89VIL+twin",),
        ("/?q=" + base64.b64encode(b"say opensesame to the door").decode(),),
        ("/opensesame",),
        ("/", b"", {"X-Note": "OPENSESAME"}),
        ("/", b"", {"Cookie": "a=open%73esame"}),
        ("/", rb'{"a": ["open\u0073esame"]}', JSON),
        ("/", gzip.compress(b"a=opensesame"), FORM | {"Content-Encoding": "gzip"}),
        ("/", multipart((b'"a"', b"opensesame")), MULTIPART),
        ("/?role=root",),
        ("/?%72ole[]=root",),
        ("/", b'{"user": {"role": "Root"}}', JSON),
        ("/", rb'{"user": {"r\u006fle": ["root"]}}', JSON),
        ("/", b"user%5Brole%5D=root", FORM),
        ("/", multipart((b'"user[role]"', b"root")), MULTIPART),
    ],
)
def test_denied(guard, alerts, sent):
    assert call(guard, *sent)[0] == 403
    assert [alert["rule"]["category"] for alert in alerts()] == ["deny"]


@pytest.mark.parametrize(
    "sent",
    [
        ("/administrators",),
        ("/", b"", {"Host": "blog.example", "X-HTTP-Method-Override": "DELETE"}),
        ("/", b"", {"X-Forwarded-For": "203.0.113.9, 198.51.100.1"}),
        ("/?a=open&b=sesame",),
        ("/?role=cook&vegetable=root",),
        ("/", b'{"user": {"name": "root", "role": "cook"}}', JSON),
    ],
)
def test_not_denied(guard, sent):
    assert call(guard, *sent)[0] == 200


def test_a_denial_names_its_rule_and_quotes_no_value(guard, alerts, caplog):
    call(guard, "/admin/a", b"a=1", FORM, **{"wsgi.input": Unread()})
    call(guard, "/", b"password=opensesameHunter9", FORM)
    findings = [alert["bartizan"]["findings"][0] for alert in alerts()]
    assert [(one["field"], one["evidence"]) for one in findings] == [
        ("path", "No admin"),
        ("body", "OpenSesame"),
    ]
    assert "Hunter9" not in caplog.text


def test_an_exclusion_for_a_host_and_its_clients():
    guard = wsgi.Guard(echo, exclude=[{"hosts": ["cms.example"], "clients": ["192.0.2.0/24"]}])
    host = {"Host": "cms.example:8443"}
    assert call(guard, ATTACK, b"", host)[0] == 200
    for other in ({"Host": "a"}, {"X-Forwarded-Host": "a"}, {"Forwarded": 'for=b;host="a"'}):
        assert call(guard, ATTACK, b"", host | other)[0] == 403
    assert (
        call(guard, ATTACK, b"", host | {"X-Forwarded-For": "192.0.2.1"}, REMOTE_ADDR="::2")[0]
        == 403
    )


def test_routes_have_their_own_mode_and_limits(alerts):
    routes = [{"path": "/a*", "mode": "monitor"}, {"path": "/small", "max_text": 8}]
    guard = wsgi.Guard(echo, route=routes)
    assert [call(guard, start + ATTACK)[0] for start in ("", "/b", "/a/../b")] == [200, 403, 403]
    assert [alert["event"]["action"] for alert in alerts()] == ["monitored", "blocked", "blocked"]
    paths = "/small", "//Small", "/large"
    assert [call(guard, path, b"a=123456789", FORM)[0] for path in paths] == [413, 413, 200]


def test_bans(tmp_path, alerts):
    (bans := tmp_path / "bans.txt").write_text("192.0.2.0/24\n")
    guard = wsgi.Guard(echo, ban_list=bans, trusted_proxies=["192.0.2.1"])
    assert call(guard)[0] == 200  # the proxy itself
    forwarded = {"X-Forwarded-For": "192.0.2.7"}
    assert call(guard, "/", b"a", forwarded, **{"wsgi.input": Unread()})[0] == 403
    assert call(guard, "/", b"", forwarded, REMOTE_ADDR="198.51.100.1")[0] == 200
    assert call(wsgi.Guard(echo, ban_list=bans, mode="monitor"), "/", b"a") == (200, b"a")
    assert [
        (one["rule"]["category"], one["event"]["action"], one["source"]["address"])
        for one in alerts()
    ] == [("ban", "blocked", "192.0.2.7"), ("ban", "monitored", "192.0.2.1")]


def test_a_refusal_gives_the_id_and_not_the_cause(guard, alerts):
    asked = {"Accept": "application/json", "Host": "Shop.example:80", "X-Request-Id": "r-7"}
    document = json.loads(call(guard, "/admin/a", b"", asked)[1])
    page = call(guard, "/?q=opensesame", b"", {"Accept": "text/html,application/json"})[1].decode()
    first, second = alerts()
    assert document["id"] == first["event"]["id"]
    assert (first["url"]["domain"], first["http"]["request"]["id"]) == ("shop.example", "r-7")
    assert second["http"]["request"]["id"] == second["event"]["id"]
    assert f"<p>{document['error']}</p>" in page
    assert f"<code>{second['event']['id']}</code>" in page


@pytest.mark.parametrize("extensions", [{}, {"websocket.http.response": {}}])
def test_a_refused_handshake_carries_the_id(alerts, extensions):
    async def receive():
        return {"type": "websocket.connect"}

    async def send(message):
        sent.append(message)

    sent, scope = (
        [],
        {"type": "websocket", "path": "/admin", "headers": [], "extensions": extensions},
    )
    asyncio.run(asgi.Guard(None, deny=RULES)(scope, receive, send))
    given = (
        dict(sent[0]["headers"])[b"x-bartizan-alert"].decode() if extensions else sent[0]["reason"]
    )
    assert given == alerts()[0]["event"]["id"]
