"""A request's body, held back until the decision, within a budget that all requests share."""

from contextlib import suppress
from io import BytesIO
from tempfile import TemporaryFile
from threading import RLock
from typing import IO

from bartizan.web.guard.request import Request, UninspectableError
from bartizan.web.policy.policy import Policy

BLOCK_SIZE = 1 << 18
_ALWAYS_IN_MEMORY = 16 << 10  # so that no crowd of uploads can shut out a login
_IN_MEMORY, _ALL_IN_MEMORY = 1 << 20, 32 << 20  # past either, a body waits in a temporary file


class ClientLeftError(Exception):
    """The client left before its body was whole."""


class _Usage:
    """The bytes that this process holds in one place."""

    def __init__(self) -> None:
        self.size, self._lock = 0, RLock()  # the garbage collector may close a body at any time

    def add(self, size: int) -> None:
        with self._lock:
            self.size += size


_MEMORY, _DISK = _Usage(), _Usage()


class Body:
    """As much of a body as must be held back until the decision: one byte past its limit.

    Attributes:
        fault: Why it was not waited for to its end, if it was not.
    """

    def __init__(self, request: Request, policy: Policy) -> None:
        self.size, self.limit, self._policy = 0, policy.max_text, policy
        self.fault: UninspectableError | None = None
        self._file: IO[bytes] = BytesIO()
        self._usage = _MEMORY
        if request.is_multipart:
            declared = request.header(b"content-length")
            is_oversized = declared.isdigit() and float(declared) > policy.max_upload
            # One that is sure to be refused is not worth spooling.
            self.limit = min(policy.max_upload, self.limit) if is_oversized else policy.max_upload

    @property
    def is_cut(self) -> bool:
        return self.size > self.limit

    @property
    def is_large(self) -> bool:
        return self.size > _IN_MEMORY

    @property
    def is_on_disk(self) -> bool:
        return self._usage is _DISK

    def overdraft(self) -> int:
        """By how many bytes the temporary files exceed their budget, if this body is one."""
        return max(_DISK.size - self._policy.spool_budget, 0) if self.is_on_disk else 0

    def give_up(self, is_too_slow: bool) -> None:
        self.fault = (
            UninspectableError(408, "the body came too slowly")
            if is_too_slow
            else UninspectableError(503, "other bodies have filled max_spool")
        )

    def add(self, piece: bytes) -> None:
        size = self.size + len(piece)
        is_crowded = size > _ALWAYS_IN_MEMORY and _MEMORY.size > _ALL_IN_MEMORY
        if not self.is_on_disk and (size > _IN_MEMORY or is_crowded):
            self._move_to_disk()
        self._file.write(piece)
        self._usage.add(len(piece))
        self.size = size

    def _move_to_disk(self) -> None:
        held, self._file = self.read(0, self.size), TemporaryFile()  # noqa: SIM115
        _MEMORY.add(-self.size)
        _DISK.add(self.size)
        self._usage = _DISK
        self._file.write(held)

    def read(self, start: int, end: int) -> bytes:
        self._file.seek(start)
        return self._file.read(max(end - start, 0))

    def close(self) -> None:
        if self.size and not self._file.closed:
            self._usage.add(-self.size)
        with suppress(OSError):  # a full disk, which has already been reported
            self._file.close()
