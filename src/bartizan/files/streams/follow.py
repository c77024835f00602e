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
_MARK = 4096  # bytes before the position, by which a file is known to be the same still
_LINGER_SECONDS = 60  # a server goes on writing to a renamed file until it is told to reopen


class NewData(NamedTuple):
    """`stream` is new for each file, and each time one starts afresh. Empty `data` ends it."""

    name: str
    stream: object
    data: bytes


class _Tail:
    def __init__(self, path: Path) -> None:
        self.path, self.file = path, path.open("rb", buffering=0)
        self.status = os.fstat(self.file.fileno())
        self._restart()

    def _restart(self) -> None:
        self.stream, self._position, self._mark, self._in_use = object(), 0, b"", time.monotonic()

    def _read(self, descriptor: int) -> bytes | None:
        """What follows the position, or None if that file does not hold what was read before it."""
        data = os.pread(descriptor, len(self._mark) + BLOCK_SIZE, self._position - len(self._mark))
        return data[len(self._mark) :] if data.startswith(self._mark) else None

    def _take(self, data: bytes) -> Iterator[NewData]:
        new = data if self._position else data.removeprefix(codecs.BOM_UTF8)
        self._position += len(data)
        self._mark = (self._mark + data[-_MARK:])[-_MARK:]
        self._in_use = time.monotonic()
        if new:
            yield NewData(str(self.path), self.stream, new)

    def _rest_from_copy(self) -> Iterator[NewData]:
        """logrotate's copytruncate leaves the lines since the last look in a copy."""
        for other in self.path.parent.iterdir():
            if other != self.path and other.name.startswith(self.path.name) and other.is_file():
                with suppress(OSError), other.open("rb") as copy:
                    while data := self._read(copy.fileno()):
                        yield from self._take(data)

    def end(self) -> NewData:
        return NewData(str(self.path), self.stream, b"")

    def growth(self) -> Iterator[NewData]:
        """At most a block, so that one busy file does not hold up the others."""
        data = self._read(self.file.fileno())
        if data is None:
            yield from self._rest_from_copy()
            yield self.end()
            self._restart()
        elif data:
            yield from self._take(data)

    def is_abandoned(self) -> bool:
        if self.is_at(self.path):
            self._in_use = time.monotonic()
        return time.monotonic() > self._in_use + _LINGER_SECONDS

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
                for growth in tail.growth():
                    busy.add(tail.path)
                    yield growth
                if tail.is_abandoned():
                    yield tail.end()
                    tails.remove(tail)
                    tail.file.close()
            for path in paths:  # a renamed file is first read to its end
                if path not in busy and not any(tail.is_at(path) for tail in tails):
                    with suppress(FileNotFoundError, PermissionError):  # not made or given us yet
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
    """Yield files from their start and for ever, or one pipe to its end; and None whenever there is
    nothing new."""
    if all(stream.size is not None for stream in streams):
        return _follow_files([stream.name for stream in streams])
    if len(streams) > 1:
        raise InputError("--follow takes files, or one pipe alone")
    return _follow_pipe(streams[0])
