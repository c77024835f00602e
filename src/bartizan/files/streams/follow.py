"""Follow files as they grow, through rotation and truncation."""

import codecs
import os
import select
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from bartizan.errors import InputError
from bartizan.files.streams.stream import BLOCK_SIZE, Stream

_POLL_SECONDS = 0.1
_RECENT_BYTES = 4096  # the last bytes read; if they change, the file was truncated or rewritten
_LINGER_SECONDS = 60  # a server goes on writing to a renamed file until it is told to reopen


class NewData(NamedTuple):
    """Bytes that were appended to a followed file or pipe.

    `stream` identifies a run of bytes: it changes when the file is rotated or truncated. Empty
    `data` ends a stream.
    """

    name: str
    stream: object
    data: bytes


class _Tail:
    """Reads what is appended to one open file, as `tail -f` does."""

    def __init__(self, path: Path) -> None:
        self.path, self.file = path, path.open("rb", buffering=0)
        self.status = os.fstat(self.file.fileno())
        self._restart()

    def _restart(self) -> None:
        self.stream, self._position, self._recent, self._last_used = (
            object(),
            0,
            b"",
            time.monotonic(),
        )

    def _read(self, descriptor: int) -> bytes | None:
        """What follows the position, or None if that file does not hold what was read before it."""
        data = os.pread(
            descriptor, len(self._recent) + BLOCK_SIZE, self._position - len(self._recent)
        )
        return data[len(self._recent) :] if data.startswith(self._recent) else None

    def _advance(self, data: bytes) -> Iterator[NewData]:
        new = data if self._position else data.removeprefix(codecs.BOM_UTF8)
        self._position += len(data)
        self._recent = (self._recent + data[-_RECENT_BYTES:])[-_RECENT_BYTES:]
        self._last_used = time.monotonic()
        if new:
            yield NewData(str(self.path), self.stream, new)

    def _rest_from_copy(self) -> Iterator[NewData]:
        """Read a truncated file's last lines from the copy that logrotate's copytruncate made."""
        for other in self.path.parent.iterdir():
            if other != self.path and other.name.startswith(self.path.name) and other.is_file():
                with suppress(OSError), other.open("rb") as copy:
                    while data := self._read(copy.fileno()):
                        yield from self._advance(data)

    def end(self) -> NewData:
        return NewData(str(self.path), self.stream, b"")

    def new_data(self) -> Iterator[NewData]:
        """Yield what is new: at most a block, so that a busy file does not hold up the rest."""
        data = self._read(self.file.fileno())
        if data is None:
            yield from self._rest_from_copy()
            yield self.end()
            self._restart()
        elif data:
            yield from self._advance(data)

    def is_abandoned(self) -> bool:
        if self.is_at(self.path):
            self._last_used = time.monotonic()
        return time.monotonic() > self._last_used + _LINGER_SECONDS

    def is_at(self, path: Path) -> bool:
        try:
            return os.path.samestat(self.status, path.stat())
        except OSError:
            return False


def _follow_files(names: Sequence[str]) -> Iterator[NewData | None]:
    paths = list(map(Path, names))
    tails = list(map(_Tail, paths))
    try:
        while True:
            busy = set()
            for tail in list(tails):
                for chunk in tail.new_data():
                    busy.add(tail.path)
                    yield chunk
                if tail.is_abandoned():
                    yield tail.end()
                    tails.remove(tail)
                    tail.file.close()
            for path in paths:  # a renamed file is first read to its end
                if path not in busy and not any(tail.is_at(path) for tail in tails):
                    with suppress(
                        FileNotFoundError, PermissionError
                    ):  # not yet created or readable
                        tails.append(_Tail(path))
                        busy.add(path)
            if not busy:
                yield None
                time.sleep(_POLL_SECONDS)
    finally:
        for tail in tails:
            tail.file.close()


def _follow_pipe(stream: Stream) -> Iterator[NewData | None]:
    with stream.open() as pipe:
        while True:
            if not select.select([pipe], [], [], 0)[0]:
                yield None
                if not select.select([pipe], [], [], _POLL_SECONDS)[0]:
                    continue
            yield NewData(stream.name, stream.name, data := os.read(pipe.fileno(), BLOCK_SIZE))
            if not data:
                return


def follow(streams: Sequence[Stream]) -> Iterator[NewData | None]:
    """Yield the bytes of files from their start and for ever, or those of one pipe to its end.

    None is yielded whenever there is nothing new.
    """
    if all(stream.size is not None for stream in streams):
        return _follow_files([stream.name for stream in streams])
    if len(streams) > 1:
        raise InputError("--follow takes files, or one pipe alone")
    return _follow_pipe(streams[0])
