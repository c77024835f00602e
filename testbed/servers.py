"""Real servers on loopback, started and stopped by the tests and the benchmarks."""

import http.client
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import distributed

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
_NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr; {main}
events {{ worker_connections 4096; }}
http {{
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
    uwsgi_temp_path .; scgi_temp_path .; access_log off;
    {http}
}}
"""


def find_program(name):
    return shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin")


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [one.getsockname()[1] for one in sockets]
    for one in sockets:
        one.close()
    return ports


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


def _restore_default_signals():
    """Undo the ignoring of signals that a child inherits under nohup or in the background."""
    for number in (signal.SIGHUP, signal.SIGINT):
        signal.signal(number, signal.SIG_DFL)


@contextmanager
def running(command, port=None, **options):
    """Run a command for the length of a `with` block. With `port`, wait until it listens."""

    def is_up():
        assert process.poll() is None, f"{command} ended"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    defaults = {"cwd": ROOT, "preexec_fn": _restore_default_signals}
    with subprocess.Popen(list(map(str, command)), **defaults | options) as process:
        try:
            if port:
                wait_for(is_up)
            yield process
        finally:
            process.terminate()
            try:
                process.wait(60)  # before its pipes are closed
            finally:
                process.kill()


def python(*arguments):
    return [sys.executable, "-m", *arguments]


def nginx(folder, http, port, main="", **options):
    (folder / "nginx.conf").write_text(_NGINX.format(http=http, main=main))
    return running(
        [find_program("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"], port, **options
    )


@contextmanager
def dask_cluster(workers):
    """Yield the scheduler's address, and the workers' processes."""
    (port,), dask = free_ports(1), python("dask")
    local = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    address, quiet = f"tcp://127.0.0.1:{port}", {"stderr": subprocess.DEVNULL}
    with ExitStack() as stack:
        stack.enter_context(running([*dask, "scheduler", "--port", port, *local], port, **quiet))
        worker = [*dask, "worker", address, "--nthreads", 1, "--no-nanny", *local]
        processes = [stack.enter_context(running(worker, **quiet)) for _ in range(workers)]
        with distributed.Client(address) as client:
            client.wait_for_workers(workers, timeout=100)
        yield address, processes


def example(name, front, guard, application):
    """A file of examples/, with free ports in place of its own."""
    text = (EXAMPLES / name).read_text()
    for usual, port in ((8080, front), (8410, guard), (8000, application)):
        text = text.replace(f":{usual}", f":<{port}")
    return text.replace(":<", ":")


class Reply(NamedTuple):
    """An HTTP response, read in full."""

    status: int
    headers: http.client.HTTPMessage
    body: bytes


def ask(port, target="/", body=None, headers=(), method=None):
    """Send one request to a port on loopback. A body that is an iterator is sent in chunks."""
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=100)) as connection:
        method = method or ("GET" if body is None else "POST")
        with suppress(ConnectionError):  # a refusal may come before all of the body has gone
            connection.request(method, target, body, dict(headers))
        response = connection.getresponse()
        return Reply(response.status, response.headers, response.read())
