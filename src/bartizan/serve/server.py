"""Listen, and keep the workers alive until a signal says to stop."""

import os
import socket
from collections.abc import Callable
from functools import partial
from tempfile import TemporaryDirectory

import uvicorn
from uvicorn.supervisors import Multiprocess

from bartizan.errors import InputError
from bartizan.serve.worker import Settings, Worker

_BACKLOG = 4096
_IDLE_SECONDS = 130  # longer than proxies keep a connection, so that they are the ones to close it
_SHUTDOWN_SECONDS = 20


def listen(host: str, port: int, option: str) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]
        raise InputError(f"cannot listen on {host}, port {port} ({option}): {cause}") from error


def run(
    settings: Settings, sockets: list[socket.socket], workers: int, on_start: Callable[[], None]
) -> None:
    config = uvicorn.Config(
        partial(Worker, settings),
        factory=True,
        interface="asgi3",
        workers=workers,
        backlog=_BACKLOG,
        ws="none" if settings.proxy else "auto",  # a proxy passes the client's Upgrade header on
        proxy_headers=False,
        server_header=False,
        date_header=False,
        access_log=False,
        log_level="error",  # below that, it quotes the URLs of WebSockets unmasked
        timeout_keep_alive=_IDLE_SECONDS,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        timeout_worker_healthcheck=60,
    )
    with TemporaryDirectory(prefix="bartizan-metrics-") as folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        supervisor = Multiprocess(config, sockets)
        on_start()
        supervisor.run()
