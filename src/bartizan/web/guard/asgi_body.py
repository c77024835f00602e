"""Buffer a body from an ASGI server within a deadline, and replay it to the application."""

import time
from collections.abc import Awaitable, Callable, MutableMapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import anyio
from anyio.lowlevel import RunVar, checkpoint_if_cancelled

from bartizan.web.guard.body import BLOCK_SIZE, Body, ClientLeftError
from bartizan.web.guard.request import UninspectableError

Message: TypeAlias = MutableMapping[str, Any]
Receive: TypeAlias = Callable[[], Awaitable[Message]]

_MIN_RATE = 32  # each so many bytes received extend the deadline by a second
# An upload slower than this counts as stalled, and is dropped when the spool is full.
_STRIDE, _STRIDE_SECONDS = 8 << 10, 1


@dataclass(eq=False)
class _Upload:
    """A body that is still arriving. Cancelling `wait` abandons it."""

    body: Body
    wait: anyio.CancelScope
    stride_start: float = field(default_factory=time.monotonic)

    def add(self, piece: bytes, timeout: float) -> None:
        strides = self.body.size // _STRIDE
        self.body.add(piece)
        if self.body.size // _STRIDE > strides:
            self.stride_start = time.monotonic()
        earned = self.wait.deadline + len(piece) / _MIN_RATE
        self.wait.deadline = min(earned, anyio.current_time() + timeout)


_UPLOADS = RunVar[set[_Upload]]("uploads")  # of one event loop


def _make_room(uploads: set[_Upload], needed: int) -> bool:
    """Abandon the uploads that have stalled longest; return whether that frees `needed` bytes."""
    stalled_since = time.monotonic() - _STRIDE_SECONDS
    stalled = [one for one in uploads if one.stride_start < stalled_since and one.body.is_on_disk]
    for upload in sorted(stalled, key=lambda one: one.stride_start):
        if needed > 0:
            upload.wait.cancel()
            needed -= upload.body.size
    return needed <= 0


async def _next_piece(receive: Receive) -> tuple[bytes, bool]:
    message = await receive()
    if message["type"] != "http.request":
        raise ClientLeftError
    return message.get("body", b""), message.get("more_body", False)


async def buffer_body(body: Body, receive: Receive, timeout: float, is_announced: bool) -> bool:
    """Receive as much of a body as the decision needs, and return whether the client has more.

    If no header announced a body, the server answers at once, so the first read has no deadline.
    """
    if not is_announced:
        piece, has_more = await _next_piece(receive)
        if piece:
            body.add(piece)
        if not has_more:
            return False
    if (uploads := _UPLOADS.get(None)) is None:
        _UPLOADS.set(uploads := set())
    with anyio.move_on_after(timeout) as wait:
        uploads.add(upload := _Upload(body, wait))
        try:
            while True:
                piece, has_more = await _next_piece(receive)
                upload.add(piece, timeout)
                if body.is_truncated or not has_more:
                    return has_more
                if (needed := body.spool_excess()) and not _make_room(uploads, needed):
                    body.reject_for_full_spool()
                    return True
        finally:
            uploads.remove(upload)
    body.fault = UninspectableError(408, "the body came too slowly")
    return True


def replay_body(body: Body, has_more: bool, receive: Receive) -> Receive:
    """Return a `receive` that gives the buffered body, and then the server's further messages."""
    starts = iter(range(0, body.size or 1, BLOCK_SIZE))

    async def replay() -> Message:
        # Starlette's `is_disconnected` calls this already cancelled, and drops what it gets.
        await checkpoint_if_cancelled()
        if (start := next(starts, None)) is None:
            return await receive()
        piece, is_last = body.read(start, start + BLOCK_SIZE), start + BLOCK_SIZE >= body.size
        if is_last:
            body.close()  # the response may stream for hours
        return {"type": "http.request", "body": piece, "more_body": has_more or not is_last}

    return replay
