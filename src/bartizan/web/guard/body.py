"""Buffer a request's body until the decision, within a budget that all requests share."""

from contextlib import suppress
from io import BytesIO
from tempfile import TemporaryFile
from threading import RLock
from typing import IO

from bartizan.web.guard.request import Request, UninspectableError
from bartizan.web.policy.policy import Policy

BLOCK_SIZE = 1 << 18
_ALWAYS_IN_MEMORY = 16 << 10  # so that many uploads cannot crowd out a small form
_IN_MEMORY, _ALL_IN_MEMORY = 1 << 20, 32 << 20  # past either, a body waits in a temporary file


class ClientLeftError(Exception):
    """The client left before its body was whole."""


class _Usage:
    """A count of the body bytes that this process holds, in memory or on disk."""

    def __init__(self) -> None:
        self.size, self._lock = 0, RLock()  # the garbage collector may close a body at any time

    def add(self, size: int) -> None:
        with self._lock:
            self.size += size


_MEMORY, _DISK = _Usage(), _Usage()


class Body:
    """A request's body, buffered in memory or in a temporary file (the spool) until the decision.

    Callers stop adding to it once it `is_truncated`, which is one byte past `limit`.

    Attributes:
        policy: With the mode and limits of the request's route.
        fault: Why the guard stopped waiting for the body, if it did.
    """

    def __init__(self, request: Request, policy: Policy) -> None:
        self.size, self.limit, self.policy = 0, policy.max_text, policy
        self.fault: UninspectableError | None = None
        self._file: IO[bytes] = BytesIO()
        self._usage = _MEMORY
        if request.is_multipart:
            declared = request.header(b"content-length")
            is_oversized = declared.isdigit() and float(declared) > policy.max_upload
            # An upload that is sure to be refused is not worth spooling.
            self.limit = min(policy.max_upload, self.limit) if is_oversized else policy.max_upload

    @property
    def is_truncated(self) -> bool:
        return self.size > self.limit

    @property
    def is_large(self) -> bool:
        return self.size > _IN_MEMORY

    @property
    def is_on_disk(self) -> bool:
        return self._usage is _DISK

    def spool_excess(self) -> int:
        """The bytes by which all spooled bodies exceed their budget; 0 if this one is in memory."""
        return max(_DISK.size - self.policy.spool_budget, 0) if self.is_on_disk else 0

    def reject_for_full_spool(self) -> None:
        self.fault = UninspectableError(503, "other bodies have filled max_spool")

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
