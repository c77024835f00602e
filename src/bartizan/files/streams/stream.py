"""A file, a URL that fsspec knows, or a pipe. Compression is known by its content."""

import io
import lzma
import os
import stat
import sys
import zipfile
import zlib
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from bartizan.errors import InputError
from bartizan.files.streams.gather import gather
from bartizan.files.streams.remote import RemoteFile, is_remote

if sys.version_info >= (3, 14):
    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError

STDIN = "-"
BLOCK_SIZE = 1 << 20
ZIP = b"PK\x03\x04"
UNPACKING_ERRORS = (OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, ZstdError)
_CODECS = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\xfd7zXZ": "xz", b"\x28\xb5\x2f\xfd": "zstd"}


class TruncatedError(InputError):
    """A compressed file ends too early."""


def find_codec(start: bytes) -> str | None:
    """fsspec's name for the compression that a file's first bytes show, if any."""
    return next((codec for magic, codec in _CODECS.items() if start.startswith(magic)), None)


@contextmanager
def explaining(name: str) -> Iterator[None]:
    """Turn a failure to read or decompress into an `InputError` that names the file."""
    try:
        yield
    except EOFError as error:
        raise TruncatedError(
            f"{name} is truncated: only what came before the cut was read"
        ) from error
    except UNPACKING_ERRORS as error:
        if cause := getattr(error, "strerror", None):
            raise InputError(f"cannot read {name}: {cause}") from error
        raise InputError(f"{name} is damaged, and was read up to the damage: {error}") from error


@dataclass
class Stream:
    """A file, URL or pipe to read bytes from, which is decompressed if need be.

    Attributes:
        size: In bytes as stored, or None for a pipe.
        position: How much of that has been read.
        is_packed: Whether it is compressed. This is known once reading has begun.
    """

    name: str
    size: int | None
    position: int = 0
    is_packed: bool = False

    @classmethod
    def at(cls, name: str) -> Self:
        """A local file or pipe."""
        with explaining(name):
            status = os.fstat(0) if name == STDIN else Path(name).stat()
        is_file = stat.S_ISREG(status.st_mode) and name != STDIN
        return cls(name, status.st_size if is_file else None)

    def can_grow(self) -> bool:
        """Whether it can be followed: a pipe, or a local file that is not compressed."""
        if self.size is None or is_remote(self.name):
            return not is_remote(self.name)
        with explaining(self.name), self.open() as file:
            return not find_codec(file.peek())

    def open(self) -> io.BufferedReader:
        if is_remote(self.name):
            return io.BufferedReader(RemoteFile(self.name), BLOCK_SIZE)
        return open(0 if self.name == STDIN else self.name, "rb", closefd=self.name != STDIN)

    def pieces(self) -> Generator[bytes, None, None]:
        """Yield all that can be read, and only then raise `InputError` if more could not."""
        with explaining(self.name), ExitStack() as stack:
            file = stack.enter_context(self.open())
            content: Any = file
            if codec := find_codec(file.peek()):
                from fsspec.compression import compr

                content, self.is_packed = stack.enter_context(compr[codec](file, mode="rb")), True
            # Unlike `read`, `read1` hands over everything before a cut.
            while piece := content.read1(BLOCK_SIZE):
                self.position = file.tell() if self.size else self.position + len(piece)
                yield piece


def files_in(name: str) -> list[str]:
    """All the files under a local folder, or else the name itself."""
    if name == STDIN or not Path(name).is_dir():
        return [name]

    def fail(error: OSError) -> None:
        raise error

    with explaining(name):
        walk = os.walk(name, onerror=fail)
        paths = [Path(folder, file) for folder, _, files in walk for file in files]
    if not (files := sorted(map(str, filter(Path.is_file, paths)))):
        raise InputError(f"{name} has no files")
    return files


def in_blocks(pieces: Iterator[bytes]) -> Generator[bytes, None, None]:
    """Join small pieces into blocks of `BLOCK_SIZE` or more."""
    return (b"".join(group) for group in gather(pieces, BLOCK_SIZE))
