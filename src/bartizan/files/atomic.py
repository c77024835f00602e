"""Write a file whole or not at all, so that no reader ever sees half of one."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from bartizan.errors import OutputError


@contextmanager
def explaining_writes(path: Path) -> Iterator[None]:
    """Turn an `OSError` into an `OutputError` that names the file."""
    try:
        yield
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror or error}") from error


@contextmanager
def drafting(path: Path) -> Iterator[BinaryIO]:
    """Open a temporary file that replaces `path` if the block succeeds, and else is removed."""
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    file = None
    try:
        with explaining_writes(path):
            file = draft.open("xb")
        yield file
        with explaining_writes(path):
            file.flush()
            os.fsync(file.fileno())
            file.close()
            draft.replace(path)
    finally:
        with suppress(OSError):  # closing flushes, and so may fail as the write did
            if file:
                file.close()
        with suppress(OSError):
            draft.unlink()


def write_whole(path: Path, content: bytes) -> None:
    with explaining_writes(path), drafting(path) as file:
        file.write(content)
