"""`bartizan serve`, alone and behind the real proxies, with the configurations in examples/."""

import json
import os
import signal
import socket
import subprocess
from contextlib import nullcontext, suppress
from pathlib import Path

import pytest
from websockets import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from testbed.disguises import FORM, NOISE
from testbed.servers import ask, example, find_program, free_ports, nginx, running, wait_for
from tests.programs import require_program
from tests.web.serve.running import ATTACK, reply_to, send, serving, workers_of

SETUPS = {
    "nginx-upstream.conf": ("nginx", None),
    "upstream.Caddyfile": ("caddy", None),
    "nginx-auth-request.conf": ("nginx", "nginx"),
    "forward-auth.Caddyfile": ("caddy", "caddy"),
    "traefik.yml": ("traefik", "traefik"),
}


@pytest.fixture(scope="module")
def upstream(bartizan, application):
    with serving("--upstream", f"http://127.0.0.1:{application}") as (port, admin, _):
        yield port, admin


def start_proxy(program, text, folder, port):
    if program == "nginx":
        return nginx(folder, text, port)
    (path := folder / "configuration.yml").write_text(
        "{\n\tadmin off\n}\n" * (program == "caddy") + text
    )
    arguments = {
        "caddy": ["run", "--adapter", "caddyfile", "--config", path],
        "traefik": [
            f"--entrypoints.web.address=127.0.0.1:{port}",
            f"--providers.file.filename={path}",
            "--global.checknewversion=false",
        ],
    }
    homes = dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"), str(folder))
    return running([find_program(program), *arguments[program]], port, env=os.environ | homes)


@pytest.fixture(scope="module", params=SETUPS)
def front(request, application, upstream, tmp_path_factory):
    """The proxy's port, and whether the guard gets to see bodies."""
    (program, kind), (port,) = SETUPS[request.param], free_ports(1)
    require_program(program)
    with serving("--proxy", kind) if kind else nullcontext(upstream) as (guard, *_):
        text = example(request.param, port, guard, application)
        with start_proxy(program, text, tmp_path_factory.mktemp("proxy"), port):
            wait_for(lambda: ask(port).status != 404)  # Traefik listens before it has its routes
            yield port, kind in (None, "traefik")


def test_attacks_stop_and_the_rest_passes(front):
    port, _ = front
    assert ask(port, "/q?q=O%27Brien").body == b"O'Brien"
    assert ask(port, "/echo", b"", FORM).status == 200
    for reply in (ask(port, ATTACK), ask(port, headers={"Cookie": "id=1' or '1'='1"})):
        assert (reply.status, len(reply.headers["X-Bartizan-Alert"])) == (403, 16)


def test_a_client_cannot_speak_for_the_proxy(front):
    port, _ = front
    forged = dict.fromkeys(("X-Original-URI", "X-Forwarded-Uri"), "/")
    forged |= {
        "X-Original-Body": "length=0 encoding= protocol=HTTP/1.1",
        "X-Original-Method": "GET",
    }
    assert ask(port, ATTACK, headers=forged).status == 403
    assert ask(port, "/echo", b"q=<svg onload=alert(2)>", forged | FORM).status == 403
    for path in ("/healthz", "/metrics"):
        assert ask(port, path).body == b""  # the application's own answer
        assert ask(port, path + ATTACK[2:]).status == 403


@pytest.mark.parametrize("method", ["GET", "POST"])
@pytest.mark.parametrize("pack", [bytes, lambda body: iter([body])], ids=["sized", "chunked"])
def test_a_body_is_inspected_or_else_denied(front, method, pack):
    port, sees_bodies = front
    assert ask(port, "/echo", pack(b"q=<svg onload=alert(2)>"), FORM, method).status >= 403
    harmless = ask(port, "/echo", pack(b"q=hello"), FORM, method)
    assert harmless.body == b"q=hello" if sees_bodies else harmless.status >= 403


def test_the_upstream_gets_the_request_as_it_was_sent(upstream):
    headers = {"Host": "shop.example", "X-Forwarded-For": "203.0.113.5", "X-Name": "é".encode()}
    seen = json.loads(ask(upstream[0], "/request?a=%7eb+c%2Fd&e", headers=headers).body)
    assert seen["target"] == "/request?a=%7eb+c%2Fd&e"
    assert dict(seen["headers"]) == {
        "host": "shop.example",
        "accept-encoding": "identity",
        "x-name": "é".encode().decode("latin-1"),
        "x-forwarded-for": "203.0.113.5, 127.0.0.1",
    }
    assert ask(upstream[0], "/echo", NOISE * 4, method="PUT").body == NOISE * 4


def test_a_response_streams_until_the_client_leaves(upstream):
    with socket.create_connection(("127.0.0.1", upstream[0])) as client:
        client.sendall(b"GET /ticks HTTP/1.1\r\nHost: a\r\n\r\n")
        wait_for(lambda: b"tick" in client.recv(4096))
    wait_for(lambda: ask(upstream[0], "/streams").body == b"[]", 10)


@pytest.mark.parametrize("protocol", ["h2c", "websocket"])
@pytest.mark.parametrize("pack", [bytes, lambda body: iter([body])], ids=["sized", "chunked"])
def test_a_body_survives_the_offer_of_an_upgrade(upstream, protocol, pack):
    offer = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": protocol, "HTTP2-Settings": "AA"}
    assert ask(upstream[0], "/echo", pack(b"hello"), offer).body == b"hello"
    assert ask(upstream[0], "/echo", pack(b"q=<svg onload=alert(2)>"), offer).status == 403


def test_a_silent_upstream_is_let_go_when_the_client_leaves(bartizan):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(20)
        with serving("--upstream", f"http://127.0.0.1:{silent.getsockname()[1]}") as (port, *_):
            with socket.create_connection(("127.0.0.1", port)) as client:
                client.sendall(b"GET / HTTP/1.1\r\nHost: a\r\n\r\n")
                accepted, _ = silent.accept()
            accepted.settimeout(20)
            assert accepted.makefile("rb").read().startswith(b"GET / ")  # it ends, so it was closed


def test_a_websocket_is_carried_both_ways(front):
    url = f"ws://127.0.0.1:{front[0]}/socket"
    with connect(url, proxy=None, max_size=None) as client:
        assert client.response.headers["Set-Cookie"] == "room=1"
        client.send(text := NOISE.hex())
        assert client.recv() == text.upper()
        with pytest.raises(ConnectionClosed, match=r"4001.*goodbye"):
            client.recv()
    with pytest.raises(InvalidStatus, match="403"):
        connect(url + ATTACK[2:], proxy=None)


def test_a_request_with_a_type_and_no_body_passes(front):
    request = b"DELETE /a HTTP/1.1\r\nHost: a\r\nContent-Type: application/json\r\n\r\n"
    with send(front[0], request) as client:
        assert reply_to(client).status == 405  # the application's own answer


def test_a_missing_header_is_no_clean_request_and_bodies_can_be_accepted(bartizan, tmp_path):
    (config := tmp_path / "policy.toml").write_text("accept_uninspected_bodies = true")
    with serving("--proxy", "nginx", config=config) as (port, *_):
        assert ask(port, headers={"X-Forwarded-Uri": "/"}).status == 403
        posted = {
            "X-Original-Method": "POST",
            "X-Original-Body": "length=5 encoding= protocol=HTTP/1.1",
        }
        assert ask(port, headers=posted | {"X-Original-URI": "/"}).status == 200
        assert ask(port, headers=posted | {"X-Original-URI": ATTACK}).status == 403


@pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="it finds the workers in /proc")
def test_killed_workers_let_nothing_through_and_come_back(bartizan):
    nobody = f"http://127.0.0.1:{free_ports(1)[0]}"
    with serving("--upstream", nobody, workers=2, stdout=subprocess.PIPE) as (port, admin, process):
        assert [ask(port, target).status for target in ("/", ATTACK)] == [502, 403]
        # nginx's question, which would else pass as a request for `/` without the body.
        assert ask(port, headers={"X-Original-Body": "length=5"}).status == 500
        alerts = [json.loads(process.stdout.readline())]  # a thread writes it, so wait for that
        for worker in workers_of(process):
            os.kill(worker, signal.SIGKILL)
        assert wait_for(lambda: status_if_any(port, ATTACK)) == 403
        assert (
            b'bartizan_requests_total{attack="xss",outcome="blocked"} 2.0'
            in ask(admin, "/metrics").body
        )
        process.terminate()
        alerts += map(json.loads, process.stdout)
    assert (process.returncode, [alert["rule"]["category"] for alert in alerts]) == (0, ["xss"] * 2)


def status_if_any(port, target):
    with suppress(ConnectionError):
        return ask(port, target).status


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "either --upstream"),
        (["--upstream", "localhost:8000"], "scheme, host and port"),
        (["--proxy", "nginx", "--config", "nowhere.toml"], "cannot read nowhere.toml"),
    ],
)
def test_bad_usage_names_its_cause(bartizan, arguments, cause):
    done = bartizan("serve", *arguments)
    assert done.returncode == 2
    assert cause in done.stderr


def test_a_port_in_use_is_named(bartizan, application):
    done = bartizan("serve", "--proxy", "nginx", "--port", application)
    assert (done.returncode, f"{application} (--port): Address already" in done.stderr) == (2, True)
