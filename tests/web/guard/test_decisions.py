"""The decision itself, through the two middlewares and with no server."""

import asyncio
import gzip
import io
import json
import subprocess
import sys
from urllib.parse import quote

import brotli
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bartizan import InputError, asgi, wsgi
from bartizan.web.guard.compression import zstd
from bartizan.web.policy.policy import Policy
from testbed.disguises import FORM, JSON, MULTIPART, NOISE, multipart
from testbed.servers import EXAMPLES
from testbed.wsgi import call, echo

XSS, SQLI = "<svg onload=alert(2)>", "1' union select 1,version()-- "
EDITOR = {"path": "/open/*", "methods": ["post"], "field": "body.html", "classes": ["xss"]}


def status(*request, **settings):
    return call(wsgi.Guard(echo, **settings), *request)[0]


@pytest.fixture(scope="module")
def guard():
    return wsgi.Guard(echo)


@pytest.fixture(scope="module")
def strict():
    return wsgi.Guard(echo, max_text=1 << 20, max_fields=100_000)


@pytest.fixture(scope="module")
def editor():
    return wsgi.Guard(echo, exclude=[EDITOR])


@pytest.fixture
def alerts(caplog):
    return lambda: [json.loads(one.getMessage()) for one in caplog.records if hasattr(one, "alert")]


def test_a_block_logs_one_masked_alert(guard, alerts, caplog):
    body = f"user=ann&password={quote(XSS)}Hunter9".encode()
    code, reply = call(guard, "/login?token=Hunter9", body, FORM | {"Cookie": "id=Hunter9"})
    (alert,) = alerts()
    assert (code, alert["event"]["id"] in reply.decode()) == (403, True)
    assert (alert["event"]["type"], alert["rule"]["category"]) == (["denied"], "xss")
    assert alert["bartizan"]["findings"][0]["field"] == "body.password"
    assert "Hunter9" not in caplog.text


def test_a_secret_in_another_charset_stays_secret(guard, caplog):
    body = multipart((b'"password"', f"{XSS}Hunter9".encode("cp037")))
    assert (
        call(guard, "/", body, {"Content-Type": MULTIPART["Content-Type"] + ";charset=cp037"})[0]
        == 403
    )
    assert "Hunter9" not in caplog.text


def test_a_secret_in_utf_16_stays_secret(guard, caplog):
    body = json.dumps({"password": f"ж{XSS}Hunter9"}, ensure_ascii=False).encode("utf-16-le")
    assert call(guard, "/", body, JSON)[0] == 403
    assert "Hunter9" not in caplog.text


def test_a_body_that_cannot_be_read_does_not_hide_the_query(alerts):
    assert (
        status(f"/?q={quote(XSS)}", b"a", {"Content-Type": "multipart/form-data"}, mode="monitor")
        == 200
    )
    assert alerts()[0]["rule"]["category"] == "xss"


def test_monitoring_scans_the_start_of_a_long_body_and_says_so(alerts):
    body = json.dumps({"a": XSS, "pad": "x" * 5000}).encode()
    assert call(wsgi.Guard(echo, mode="monitor", max_text=1000), "/", body, JSON) == (200, body)
    (alert,) = alerts()
    assert (alert["event"]["type"], alert["rule"]["category"]) == (["allowed"], "xss")
    assert "max_text" in alert["event"]["reason"]
    assert alert["bartizan"]["complete"] is False


@pytest.mark.parametrize(
    ("body", "headers", "expected"),
    [
        (b"a=" + NOISE, FORM, 413),
        (b"words " * 200_000, {"Content-Type": "image/png"}, 413),
        (("[" + " " * 600_000 + "1]").encode("utf-16-le"), {}, 413),
        (b"[" * 70 + b"]" * 70, JSON, 413),
        (b"[" * 50 + b"]" * 50, JSON, 200),
        (b"a=b&" * 100_001, FORM, 413),
        (gzip.compress(b" " * (50 << 20)), {"Content-Encoding": "gzip"}, 413),
        (gzip.compress(NOISE), {"Content-Encoding": "gzip"}, 200),
        (b'["' + b"\x7f" * (2 << 20) + b'"]', JSON, 413),
        (b"a", {"Content-Type": 'text/plain; charset="utf 7"'}, 415),
        (b"a", {"Content-Type": "text/plain; charset*=ascii''utf-7"}, 415),
        (b"a", {"Content-Type": "text/plain" + "".join(f";charset=z{n}" for n in range(9))}, 415),
        (multipart((b'"q"; filename="a"; filename*=UTF-8\'\'', NOISE)), MULTIPART, 413),
        (multipart((b'"f"; filename="a"; filename*=UTF-8\'\'a', NOISE)), MULTIPART, 200),
        *(
            (
                multipart((b'"q"', b"a")),
                {"Content-Type": f"multipart/form-data; boundary={odd}"},
                400,
            )
            for odd in ("cut/z", "cut\xa0", '"cut%22"', "<cut>", "z;\x1fboundary=cut")
        ),
        (b"not gzip", {"Content-Encoding": "gzip"}, 400),
        (b"not Brotli", {"Content-Encoding": "br"}, 400),
        (b"not zstd", {"Content-Encoding": "zstd"}, 400),
        (b"a", {"Content-Encoding": "compress"}, 415),
        (brotli.compress(b" " * (50 << 20), quality=1), {"Content-Encoding": "br"}, 413),
        (zstd.compress(b" " * (50 << 20)), {"Content-Encoding": "zstd"}, 413),
        (NOISE, {"Content-Type": "text/csv"}, 413),
        ("words ".encode("utf-16-be") * 200_000, {}, 413),
        (b"a", {"Content-Type": "text/plain; charset=punycode"}, 415),
        (b"a", {"Content-Type": "text/plain; charset=no-such"}, 200),
        (multipart((b'"q"', NOISE)), MULTIPART, 413),
        (multipart((b'"f"; filename="a"', NOISE + b"--cut\r\n" + NOISE)), MULTIPART, 413),
        (multipart((b'"f"; filename="a"; name="q"', NOISE)), MULTIPART, 413),
        (
            multipart((b'"q"', b"a")),
            {"Content-Type": "multipart/mixed; boundary=a; boundary=cut"},
            400,
        ),
    ],
    ids=lambda value: str(value)[:30],
)
def test_limits(strict, body, headers, expected):
    assert call(strict, "/", body, headers)[0] == expected


def test_an_upload_past_its_limit_is_refused_or_when_monitoring_passed_whole():
    body = multipart((b'"f"; filename="a.bin"', NOISE))
    assert status("/", body, MULTIPART, max_upload=2 << 20) == 413
    monitor = wsgi.Guard(echo, max_upload=2 << 20, mode="monitor")
    assert call(monitor, "/", body, MULTIPART) == (200, body)
    unmeasured = {"CONTENT_LENGTH": "", "wsgi.input_terminated": True}
    assert call(monitor, "/", body, MULTIPART, **unmeasured) == (200, body)


@pytest.mark.parametrize(
    ("target", "body", "headers", "expected"),
    [
        ("/open/a", f"html={quote(XSS)}", FORM, 200),
        ("/open/a", json.dumps({"html": {"en": [XSS]}}), JSON, 200),
        ("/open/a", multipart((b'"html"', XSS.encode())).decode(), MULTIPART, 200),
        ("/open/a", f"html={quote(XSS * 3 + SQLI)}", FORM, 403),
        ("/open/a", f"html={quote(XSS)}&" * 40 + f"title={quote(XSS)}", FORM, 403),
        ("/open/a", f"html.x={quote(XSS)}", FORM, 403),
        ("/open/a", json.dumps({"(": {"html": XSS}}), JSON, 403),
        ("/open/a", multipart((b'"html"; name="title"', XSS.encode())).decode(), MULTIPART, 403),
        ("/open/a", f"html={quote(XSS)}", FORM | {"X-HTTP-Method-Override": "PUT"}, 403),
        (f"/open/a?html={quote(XSS)}", "a=b", FORM, 403),
        *(
            (path, f"html={quote(XSS)}", FORM, 403)
            for path in (
                "/opener",
                "/open/../a",
                "/open/%2e%2e/a",
                "/open/%252e%252e/a",
                "/open/..;/a",
                "/open//a",
            )
        ),
    ],
)
def test_an_exclusion_covers_only_what_it_states(editor, target, body, headers, expected):
    assert call(editor, target, body.encode(), headers)[0] == expected


def test_excluding_a_whole_path_lifts_its_limits():
    assert status("/import", b"words " * 3_000_000, exclude=[{"path": "/import"}]) == 200


def test_an_unreported_class_cannot_drown_a_reported_one():
    assert status(f"/?q={quote(XSS)}", classes=["sqli"]) == 200
    assert status(f"/?q={quote(XSS * 3 + SQLI)}", classes=["sqli"]) == 403


@pytest.mark.parametrize(
    ("trusted", "client"),
    [([], "192.0.2.1"), (["192.0.2.0/24"], "10.0.0.9"), (["192.0.2.1", "10.0.0.9"], "203.0.113.5")],
)
def test_only_trusted_proxies_name_the_client(alerts, trusted, client):
    forwarded = {"X-Forwarded-For": "198.51.100.7, 203.0.113.5:51234, 10.0.0.9"}
    status(f"/?q={quote(XSS)}", b"", forwarded, trusted_proxies=trusted)
    assert alerts()[0]["source"]["ip"] == client


def test_an_internal_error_denies_and_logs(guard, alerts, monkeypatch):
    monkeypatch.setattr("bartizan.web.guard.firewall.interpretations", lambda *_: 1 / 0)
    assert call(guard)[0] == 500
    assert alerts()[0]["event"]["reason"] == "an internal error"


@pytest.mark.parametrize("length", ["", "junk", "-1"])
def test_with_no_length_a_body_is_read_only_if_the_server_ends_it(guard, length):
    assert call(guard, "/", XSS.encode(), CONTENT_LENGTH=length) == (200, b"")
    ended = {"CONTENT_LENGTH": length, "wsgi.input_terminated": True}
    assert call(guard, "/", XSS.encode(), **ended)[0] == 403
    assert call(guard, "/", b"fine", **ended) == (200, b"fine")


@given(
    st.binary(max_size=300),
    st.sampled_from([{}, FORM, JSON, MULTIPART, {"Content-Encoding": "deflate"}]),
)
def test_any_body_is_refused_on_purpose_or_passed_whole(guard, body, headers):
    code, reply = call(guard, "/", body, headers)
    assert code in (400, 403, 413) or (code, reply) == (200, body)


def test_asgi_replays_a_body_once_and_then_hands_over():
    messages = [
        {"type": "http.request", "body": body, "more_body": body != b"ef"}
        for body in (b"ab", b"cd", b"ef")
    ]
    messages.append({"type": "http.disconnect"})
    seen = []

    async def receive():
        return messages.pop(0)

    async def app(scope, receive, send):
        seen.extend([await receive(), await receive()])

    scope = {"type": "http", "method": "POST", "path": "/é", "raw_path": None, "headers": []}
    asyncio.run(asgi.Guard(app)(scope, receive, None))
    assert seen == [
        {"type": "http.request", "body": b"abcdef", "more_body": False},
        {"type": "http.disconnect"},
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('mdoe = "monitor"', "unknown key 'mdoe'; did you mean 'mode'"),
        ('mode = "log"', "mode cannot be 'log'; choose from block, monitor"),
        ('[[exclude]]\nclasses = ["sql"]', "classes cannot be 'sql'; choose from xss, sqli"),
        ('[exclude]\npath = "/a"', "start each with"),
        ('[[exclude]]\npath = "a"', "a path starts with /"),
        ('[[exclude]]\npath = "/a"\nfeild = "body.a"', "'feild'; did you mean 'field'"),
        ('[[exclude]]\nfield = "html"', r"as in 'query.name'; 'html' does not.*exclude\[0\]"),
        ('sensitivity = "max"', "sensitivity cannot be 'max'; choose from low, default, high"),
        ("mode = 1", "mode cannot be 1; choose from block, monitor"),
        ('[[exclude]]\nfield = "query."', "as in 'query.name'"),
        ("[[exclude]]", "would turn all inspection off"),
        ('trusted_proxies = ["proxy"]', "'proxy'"),
        ("max_text = 100_000_000", "max_text"),
        ("mode = monitor", "not TOML"),
    ],
)
def test_a_mistake_in_the_policy_is_an_error(tmp_path, text, cause):
    (tmp_path / "policy.toml").write_text(text)
    with pytest.raises(InputError, match=cause):
        Policy.read(tmp_path / "policy.toml")


def test_arguments_take_the_place_of_the_file_and_its_model_lies_beside_it(tmp_path):
    assert Policy.read(EXAMPLES / "policy.toml", mode="monitor").mode == "monitor"
    (tmp_path / "policy.toml").write_text('\ufeffmodel = "site"\r\n')
    assert Policy.read(tmp_path / "policy.toml").model == str(tmp_path / "site")


def test_the_guards_import_no_table_library():
    code = "import sys, bartizan; bartizan.asgi.Guard(None); print('polars' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_a_refusal_of_head_has_no_body(guard):
    assert call(guard, f"/?q={quote(XSS)}", REQUEST_METHOD="HEAD") == (403, b"")


def test_an_aborted_upload_is_no_internal_error(guard, caplog):
    class Broken(io.BytesIO):
        def read(self, _):
            raise ConnectionResetError

    assert call(guard, "/", b"hello", **{"wsgi.input": Broken()}) == (400, b"")
    assert not caplog.records


def test_bodies_share_a_budget_and_give_it_back():
    def nested(environ, start_response):
        statuses.append(call(inner, "/", NOISE)[0])
        return echo(environ, start_response)

    statuses, inner = [], wsgi.Guard(echo, max_spool=5 << 20)
    assert call(wsgi.Guard(nested), "/", NOISE) == (200, NOISE)
    assert [*statuses, call(inner, "/", NOISE)[0]] == [503, 200]


def test_a_refused_body_gives_its_budget_back_at_once():
    guard = wsgi.Guard(echo, max_spool=5 << 20, max_text=len(NOISE) - 1)
    assert [call(guard, "/", NOISE, FORM)[0] for _ in range(3)] == [413] * 3


def test_without_logging_set_up_no_request_waits_for_standard_error():
    code = (
        "import io, bartizan; guard = bartizan.wsgi.Guard(None)\n"
        "environ = {'QUERY_STRING': 'q=<svg onload=alert(2)>', 'wsgi.input': io.BytesIO()}\n"
        "for _ in range(500): guard(environ, lambda *_: None)\n"
        "print('done', flush=True)"
    )
    pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as process:
        assert process.stdout.readline() == b"done\n"
        assert len(list(map(json.loads, process.stderr))) == 500
