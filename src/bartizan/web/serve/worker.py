"""The ASGI application of one worker process."""

import gc
import logging
import multiprocessing
import shutil
import signal
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Thread

from filelock import FileLock

from bartizan.errors import ModelError
from bartizan.web.guard.asgi import Middleware, Scope, Send
from bartizan.web.guard.asgi_body import Receive
from bartizan.web.guard.background_log import STDERR, STDOUT, BackgroundHandler
from bartizan.web.guard.firewall import Firewall
from bartizan.web.serve.admin import AdminEndpoints
from bartizan.web.serve.forward_auth import ForwardAuth, Proxy
from bartizan.web.serve.shared_folder import SharedFolder
from bartizan.web.serve.upstream import Upstream

_OBJECTS_BETWEEN_COLLECTIONS = 10_000  # more than the open requests hold, so that few survive one
_WATCH_SECONDS = 0.1


@dataclass(frozen=True)
class ServerSettings:
    """The options of `serve` that no reload changes. Only the supervisor reads `config`."""

    upstream: str | None
    proxy: Proxy | None
    admin_port: int
    workers: int
    config: Path | None
    folder: SharedFolder


def log_errors_in_background() -> None:
    handler = BackgroundHandler(STDERR)
    handler.addFilter(lambda record: not hasattr(record, "alert"))
    logging.getLogger().addHandler(handler)


class Worker:
    """Sends each request to the guard, or to /healthz and /metrics if it came on the admin port."""

    def __init__(self, settings: ServerSettings) -> None:
        self._settings, self._admin = (
            settings,
            AdminEndpoints(settings.folder, lambda: self._app.firewall),
        )
        self._start_logging()
        self._version, firewall = settings.folder.version(), settings.folder.open_firewall()
        self._upstream: Upstream | None = None
        self._app: Middleware | ForwardAuth
        if settings.upstream:
            self._upstream = Upstream(settings.upstream, firewall.policy.proxies)
            self._app = Middleware(self._upstream, firewall, self._admin.count)
        elif settings.proxy:
            self._app = ForwardAuth(firewall, settings.proxy, self._admin.count)
        if hasattr(signal, "SIGHUP"):  # it is meant for the supervisor
            signal.signal(signal.SIGHUP, signal.SIG_IGN)
        Thread(target=self._watch_supervisor, daemon=True).start()
        gc.freeze()  # or each full collection would walk every module, and stall every request
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)

    def _start_logging(self) -> None:
        """Send alerts to standard output, and all other messages to standard error."""
        lock = FileLock(self._settings.folder.path / "stdout.lock", poll_interval=0.002)
        alerts = BackgroundHandler(STDOUT, self._admin.dropped_alerts.inc, lock)
        alerts.addFilter(lambda record: hasattr(record, "alert"))
        logging.getLogger().addHandler(alerts)
        log_errors_in_background()

    def _watch_supervisor(self) -> None:
        """Load each newly published policy, and shut down if the supervisor is killed."""
        supervisor, folder = multiprocessing.parent_process(), self._settings.folder
        assert supervisor is not None
        while supervisor.is_alive():
            supervisor.join(_WATCH_SECONDS)
            with suppress(OSError, ModelError):  # the next reload is being written
                if (version := folder.version()) != self._version:
                    self._reload(folder.open_firewall())
                    self._version = version
        shutil.rmtree(folder.path, ignore_errors=True)
        signal.raise_signal(signal.SIGTERM)

    def _reload(self, firewall: Firewall) -> None:
        """Switch to a new firewall. Open requests finish under the old one."""
        self._app.firewall = firewall
        if self._upstream:
            self._upstream.proxies = firewall.policy.proxies

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._handle_lifespan(receive, send)
        elif scope["server"][1] != self._settings.admin_port:
            await self._app(scope, receive, send)
        else:
            await self._admin.report(scope["path"], send)

    async def _handle_lifespan(self, receive: Receive, send: Send) -> None:
        await receive()
        await send({"type": "lifespan.startup.complete"})
        await receive()
        if self._upstream:
            await self._upstream.close()
        for handler in logging.getLogger().handlers:  # Uvicorn ends by a signal, without `atexit`
            handler.flush()
        await send({"type": "lifespan.shutdown.complete"})
