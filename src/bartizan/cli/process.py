"""How the process meets signals, and standard streams that nobody reads."""

import errno
import io
import os
import signal
import sys
from collections.abc import Callable
from functools import cache
from types import FrameType
from typing import Any, Generic, TypeVar

from bartizan.cli.console import complain, err
from bartizan.errors import BartizanError

_Loaded = TypeVar("_Loaded")
_IS_POSIX = os.name == "posix"


def prepare() -> None:
    """End silently under `| head`, as Unix filters do, and take a request to stop for Ctrl-C, which
    unwinds the program and so removes its drafts."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # closed, as by `>&-`
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDWR), mode, closefd=False))
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if _IS_POSIX:
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
            signal.signal(signal.SIGHUP, _hang_up)


def _hang_up(number: int, frame: FrameType | None) -> None:
    signal.signal(number, signal.SIG_IGN)  # the shell and the terminal each send one
    raise KeyboardInterrupt


class _Dispensable(io.FileIO):
    """An output that drops what it is given, once its pipe or terminal has closed."""

    def __init__(self, descriptor: int) -> None:
        super().__init__(descriptor, "w", closefd=False)
        self._error_when_closed = errno.EIO if self.isatty() else errno.EPIPE

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if error.errno != self._error_when_closed:
                raise
            return len(data)


@cache
def outlive_readers() -> None:
    """For a command with files to write: finish them, also if its output is no longer read."""
    if _IS_POSIX:
        signal.signal(signal.SIGPIPE, signal.SIG_IGN)
        sys.stdout, sys.stderr = map(_dispensable, (sys.stdout, sys.stderr))


def _dispensable(stream: Any) -> io.TextIOWrapper:
    return io.TextIOWrapper(
        io.BufferedWriter(_Dispensable(stream.fileno())),
        stream.encoding,
        stream.errors,
        line_buffering=stream.line_buffering or stream.write_through,
    )


class Reloading(Generic[_Loaded]):
    """Gives what `load` made, and after each SIGHUP makes it afresh. A fault keeps the old one."""

    def __init__(self, load: Callable[[], _Loaded], what: str) -> None:
        self._load, self._what, self._is_asked = load, what, False
        if _IS_POSIX:
            signal.signal(signal.SIGHUP, self._ask)
        self._loaded = load()

    def _ask(self, number: int, frame: FrameType | None) -> None:
        self._is_asked = True

    def __call__(self) -> _Loaded:
        if self._is_asked:
            self._is_asked = False
            try:
                self._loaded = self._load()
                err.print(f"Reloaded the {self._what}.")
            except BartizanError as error:
                complain(BartizanError(f"the old {self._what} stay: {error}"))
        return self._loaded
