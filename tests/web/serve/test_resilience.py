"""`serve` under clients that stall, readers that do not read, reloads, and a killed supervisor."""

import json
import os
import resource
import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from http.client import HTTPConnection
from threading import Event

import psutil
import pytest

from bartizan.web.serve.connection import HEAD_SECONDS, MAX_HEAD
from testbed.servers import ask, wait_for
from tests.web.serve.running import ATTACK, reply_to, send, serving, workers_of

_MIB = 1 << 20
_POST = b"POST /echo HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n\r\n"


@pytest.fixture
def guard(application, tmp_path):
    def start(policy="", **options):
        (config := tmp_path / "policy.toml").write_text(policy)
        options.setdefault("stdout", subprocess.DEVNULL)
        return serving("--upstream", f"http://127.0.0.1:{application}", config=config, **options)

    return start


def spooled(worker):
    """The bytes in the temporary files that it has open."""
    total = 0
    for descriptor in os.scandir(f"/proc/{worker}/fd"):
        with suppress(FileNotFoundError):
            if os.readlink(descriptor).endswith("(deleted)"):  # noqa: PTH115
                total += descriptor.stat().st_size
    return total


def test_stalled_clients_stay_within_the_budget_and_shut_nobody_out(guard):
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with guard(f"max_spool = {64 * _MIB}") as (port, _, process), ExitStack() as stack:
        (worker,), peak = workers_of(process), 0
        before = psutil.Process(worker).memory_info().rss
        in_head = stack.enter_context(send(port, b"GET / HTTP/1.1\r\nHost: a\r\nX: "))
        for count in range(2000):
            stack.enter_context(send(port, _POST % _MIB + b"word " * 40_000))
            if count % 100 == 0:
                assert ask(port, "/echo", b"q=hello").body == b"q=hello"
                peak = max(peak, spooled(worker))
        assert 60 * _MIB < peak < 80 * _MIB
        assert psutil.Process(worker).memory_info().rss - before < 200 * _MIB
        time.sleep(1.1)  # after which the stalled ones make way
        assert ask(port, "/echo", upload := b"word " * 1_000_000).body == upload
        in_head.settimeout(HEAD_SECONDS + 20)
        assert reply_to(in_head).status == 408
        wait_for(lambda: spooled(worker) < _MIB)


def test_a_body_may_be_slow_but_not_stall_or_drip(guard):
    with guard("body_timeout = 1") as (port, *_), ExitStack() as stack:
        steady, stalled, dripping = (
            stack.enter_context(send(port, _POST % 1000)) for _ in range(3)
        )
        for _ in range(10):
            time.sleep(0.25)
            steady.sendall(b"a" * 100)
            with suppress(ConnectionError):
                dripping.sendall(b"a")
        assert reply_to(steady).body == b"a" * 1000
        assert [reply_to(client).status for client in (stalled, dripping)] == [408, 408]
        with send(port, b"GET / HTTP/1.1\r\nX: " + b"a" * MAX_HEAD) as endless:
            assert reply_to(endless).status == 431


def test_when_monitoring_a_stalled_body_still_arrives_whole(guard):
    with guard('body_timeout = 0.1\nmode = "monitor"') as (port, *_):
        client = send(port, _POST % 4 + b"ab")
        time.sleep(0.5)
        client.sendall(b"cd")
        with client:
            assert reply_to(client).body == b"abcd"


def test_no_request_waits_for_the_reader_of_alerts(guard):
    padding = dict.fromkeys(("Referer", "User-Agent"), "a" * 8000)
    with guard(stdout=subprocess.PIPE, stderr=subprocess.PIPE) as (port, admin, process):
        for _ in range(600):
            assert ask(port, f"{ATTACK}&b={'a' * 8000}", headers=padding).status == 403
        health, metrics = (ask(admin, path) for path in ("/healthz", "/metrics"))
        dropped = int(health.body.split()[2])
        assert (health.status, dropped > 0) == (200, True)
        assert b"bartizan_alerts_dropped_total %d.0" % dropped in metrics.body
        process.terminate()
        assert len(list(map(json.loads, process.stdout))) == 600 - dropped


def test_metrics_count_inspections_reloads_and_bans(guard, tmp_path):
    def metrics():
        return set(ask(admin, "/metrics").body.decode().splitlines())

    (tmp_path / "bans.txt").write_text("127.0.0.1\n192.0.2.0/24\n")
    with guard() as (port, admin, process):
        ask(port, ATTACK)
        for policy, outcome in [("mdoe = 1", "refused"), ('ban_list = "bans.txt"', "applied")]:
            (tmp_path / "policy.toml").write_text(policy)
            process.send_signal(signal.SIGHUP)
            line = f'bartizan_reloads_total{{outcome="{outcome}"}} 1.0'
            wait_for(lambda line=line: line in metrics(), 30)
        wait_for(lambda: "bartizan_bans 2.0" in metrics(), 30)
        assert ask(port, "/").status == 403
        assert metrics() >= {
            'bartizan_requests_total{attack="ban",outcome="blocked"} 1.0',
            "bartizan_inspection_seconds_count 1.0",
        }


def test_reloads_change_the_policy_and_drop_no_request(guard, tmp_path):
    def load():
        with closing(HTTPConnection("127.0.0.1", port)) as connection:
            while not done.is_set():
                connection.request("POST", "/echo", b"hello")
                assert connection.getresponse().read() == b"hello"

    def reload(policy):
        (tmp_path / "policy.toml").write_text(policy)
        process.send_signal(signal.SIGHUP)
        return process.stderr.readline().decode()

    done = Event()
    with guard(stderr=subprocess.PIPE) as (port, _, process), ThreadPoolExecutor() as threads:
        process.stderr.readline()
        loads = [threads.submit(load) for _ in range(2)]
        try:
            for mode, status in [("block", 403), ("monitor", 200)] * 10:
                assert f"in {mode} mode" in reload(f'mode = "{mode}"')
                wait_for(lambda status=status: ask(port, ATTACK).status == status, 10)
            assert "did you mean 'mode'" in reload('mdoe = "block"')
            assert "cannot read the model" in reload('model = "nowhere"')
        finally:
            done.set()
        assert [one.result() for one in loads] == [None, None]
        (worker,) = workers_of(process)
        os.kill(worker, signal.SIGKILL)
        wait_for(lambda: workers_of(process) not in ([], [worker]))
        assert ask(port, ATTACK).status == 200  # the new worker has the last sound policy


def test_no_worker_outlives_its_supervisor(guard):
    def is_free():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) != 0

    with guard() as (port, _, process):
        process.kill()
        wait_for(is_free, 20)
