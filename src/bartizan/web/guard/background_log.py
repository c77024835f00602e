"""A logging handler that never makes a request wait for whoever reads its output."""

import logging
import os
import select
from collections import deque
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from threading import Condition, Thread

STDOUT, STDERR = 1, 2
_MAX_WAITING = 16 << 20  # bytes
_FLUSH_SECONDS = 3


class BackgroundHandler(logging.Handler):
    """Writes lines to a file descriptor from a thread, and drops those that find no room.

    Args:
        on_drop: Called for each line that is lost.
        shared_lock: Held while writing, so that the long lines of several processes do not mix.
    """

    def __init__(
        self,
        descriptor: int,
        on_drop: Callable[[], None] = lambda: None,
        shared_lock: AbstractContextManager[object] | None = None,
    ) -> None:
        super().__init__()
        self._descriptor, self._on_drop = descriptor, on_drop
        self._shared_lock = shared_lock or nullcontext()
        self._process = 0

    def _start(self) -> None:
        """Start the writing thread. Each process needs its own, since threads do not survive a
        fork.
        """
        self._lines, self._size, self._changed = deque[bytes](), 0, Condition()
        self._process = os.getpid()
        Thread(target=self._write_forever, name="bartizan-log", daemon=True).start()

    def emit(self, record: logging.LogRecord) -> None:
        if self._process != os.getpid():
            self._start()
        line = f"{self.format(record)}\n".encode(errors="backslashreplace")
        with self._changed:
            if self._size + len(line) > _MAX_WAITING:
                return self._on_drop()
            self._lines.append(line)
            self._size += len(line)
            return self._changed.notify_all()

    def flush(self) -> None:
        """Wait for the lines to be written, for as long as their reader keeps taking some."""
        if self._process == os.getpid():
            with self._changed:
                while self._size and self._changed.wait(_FLUSH_SECONDS):
                    pass

    def _write_forever(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._lines)
                line = self._lines.popleft()
            try:
                with self._shared_lock:
                    self._write(line)
            except OSError:  # the reader has gone, or the disk is full
                self._on_drop()
            with self._changed:
                self._size -= len(line)
                self._changed.notify_all()

    def _write(self, line: bytes) -> None:
        while line:
            try:
                line = line[os.write(self._descriptor, line) :]
            except BlockingIOError:  # another program shares the pipe, and made it non-blocking
                select.select([], [self._descriptor], [])
