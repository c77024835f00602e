"""Listen, keep the workers alive, and reload their policy, until a signal says to stop."""

import logging
import socket
from contextlib import suppress
from functools import partial

import uvicorn
from uvicorn.supervisors import Multiprocess

from bartizan.alerts.escape import printable
from bartizan.errors import BartizanError, InputError
from bartizan.web.guard.firewall import Firewall
from bartizan.web.policy.policy import Policy
from bartizan.web.serve.connection import Connection
from bartizan.web.serve.worker import ServerSettings, Worker, log_errors_in_background

_LOG = logging.getLogger("bartizan.serve")
_BACKLOG = 4096
_IDLE_SECONDS = 130  # longer than proxies keep a connection, so that they are the ones to close it
_SHUTDOWN_SECONDS = 20
_OPEN_FILES = 1 << 16


def listen(host: str, port: int, option: str) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]
        raise InputError(f"cannot listen on {host}, port {port} ({option}): {cause}") from error


def _allow_many_connections() -> None:
    """The usual soft limit is 1,024 open files, which one client could use up."""
    with suppress(ImportError, ValueError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(_OPEN_FILES, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


class Supervisor(Multiprocess):
    """Runs the workers. On SIGHUP they take a new policy and model, and keep their connections."""

    def __init__(self, settings: ServerSettings, sockets: list[socket.socket]) -> None:
        self._settings = settings
        _allow_many_connections()
        log_errors_in_background()
        config = uvicorn.Config(
            partial(Worker, settings),
            factory=True,
            interface="asgi3",
            workers=settings.workers,
            backlog=_BACKLOG,
            http=Connection,
            ws="none",
            proxy_headers=False,
            server_header=False,
            date_header=False,
            access_log=False,
            log_config=None,
            log_level="error",
            timeout_keep_alive=_IDLE_SECONDS,
            timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
            timeout_worker_healthcheck=60,
        )
        super().__init__(config, sockets)

    def handle_hup(self) -> None:
        try:
            self._settings.folder.publish(firewall := Firewall(Policy.read(self._settings.config)))
        except BartizanError as error:
            self._settings.folder.record_reload("refused")
            _LOG.error("error: the old policy and model stay: %s", printable(str(error)))
        else:
            self._settings.folder.record_reload("applied")
            _LOG.warning("Reloaded the policy and model, in %s mode.", firewall.policy.mode)
