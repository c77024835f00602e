"""`bartizan serve` as a process, and raw clients for it."""

import http.client
import socket
from contextlib import contextmanager
from pathlib import Path

from testbed.servers import EXAMPLES, Reply, ask, free_ports, python, running

ATTACK = "/a?q=%3Csvg+onload=alert(2)%3E"


@contextmanager
def serving(*arguments, config=EXAMPLES / "policy.toml", workers=1, **options):
    port, admin = free_ports(2)
    listening = ("--port", port, "--admin-port", admin, "--workers", workers, "--config", config)
    with running(python("bartizan", "serve", *arguments, *listening), admin, **options) as process:
        assert ask(admin, "/healthz").status == 200
        yield port, admin, process


def workers_of(process):
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    return [int(pid) for pid in children if b"spawn_main" in _command_line(pid)]


def _command_line(pid):
    try:
        return Path(f"/proc/{pid}/cmdline").read_bytes()
    except (FileNotFoundError, ProcessLookupError):  # It ended after it was listed.
        return b""


def send(port, data):
    client = socket.create_connection(("127.0.0.1", port), timeout=60)
    client.sendall(data)
    return client


def reply_to(client, method="GET"):
    response = http.client.HTTPResponse(client, method=method)
    response.begin()
    return Reply(response.status, response.headers, response.read())
