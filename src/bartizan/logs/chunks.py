"""A log as chunks of whole lines, in flat memory whatever it holds."""

import codecs
import gzip
import io
import os
import stat
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from bartizan.errors import InputError
from bartizan.payload.fields import MAX_INPUT

STDIN = "-"
CHUNK_SIZE = 1 << 20
MAX_LINE = MAX_INPUT  # of a longer line, at least this much is kept

_GZIP_MAGIC = b"\x1f\x8b"
_OTHER_ARCHIVES = (b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"PK\x03\x04")
_STDIN_DESCRIPTOR = 0


def _unreadable(name: str, error: OSError) -> InputError:
    return InputError(f"cannot read {name}: {error.strerror or error}")


class LogFile:
    """A plain or gzipped file, or standard input."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.position = 0  # in the file as it is stored
        try:
            status = os.fstat(_STDIN_DESCRIPTOR) if name == STDIN else Path(name).stat()
        except OSError as error:
            raise _unreadable(name, error) from error
        if stat.S_ISDIR(status.st_mode):
            raise InputError(f"{name} is a folder: name the logs in it, as in {Path(name, '*')}")
        self.size = status.st_size if stat.S_ISREG(status.st_mode) else None

    def chunks(self) -> Iterator[bytes]:
        """Yield all that can be read, and only then raise `InputError` if more could not."""
        rest = b""
        try:
            for block in self._blocks():
                if len(rest) >= MAX_LINE:
                    rest, block = rest[:MAX_LINE], _from_line_end(block)
                whole = block.rfind(b"\n") + 1
                if whole:
                    yield b"".join((rest, memoryview(block)[:whole]))
                    rest = b""
                rest += block[whole:]
        except InputError:
            yield rest
            raise
        yield rest

    def _blocks(self) -> Iterator[bytes]:
        pieces: list[bytes] = []
        size = 0
        try:
            for piece in self._pieces():
                pieces.append(piece)
                size += len(piece)
                if size >= CHUNK_SIZE:
                    yield b"".join(pieces)
                    pieces, size = [], 0
        except (OSError, EOFError, zlib.error) as error:
            yield b"".join(pieces)
            raise self._explain(error) from error
        yield b"".join(pieces)

    def _pieces(self) -> Iterator[bytes]:
        with ExitStack() as stack:
            source = _STDIN_DESCRIPTOR if self.name == STDIN else self.name
            file = stack.enter_context(open(source, "rb", closefd=self.name != STDIN))
            stream: io.BufferedIOBase = file
            if file.peek().startswith(_OTHER_ARCHIVES):
                raise InputError(f"{self.name} is compressed, but not with gzip: unpack it first")
            if file.peek().startswith(_GZIP_MAGIC):
                stream = stack.enter_context(gzip.GzipFile(fileobj=file))
            # Unlike `read`, `read1` hands over everything before a cut.
            piece = stream.read1(CHUNK_SIZE)
            ends_lines_with_cr = b"\n" not in piece and b"\r" in piece.rstrip()
            piece = piece.removeprefix(codecs.BOM_UTF8) or stream.read1(CHUNK_SIZE)
            while piece:
                self.position = file.tell() if self.size else self.position + len(piece)
                yield piece.replace(b"\r", b"\n") if ends_lines_with_cr else piece
                piece = stream.read1(CHUNK_SIZE)

    def _explain(self, error: Exception) -> InputError:
        if isinstance(error, EOFError):
            return InputError(
                f"{self.name} is truncated: only what came before the cut was scanned"
            )
        if isinstance(error, OSError) and not isinstance(error, gzip.BadGzipFile):
            return _unreadable(self.name, error)
        return InputError(f"{self.name} is a damaged gzip file, scanned up to the damage: {error}")


def _from_line_end(block: bytes) -> bytes:
    _, newline, rest = block.partition(b"\n")
    return newline + rest
