"""One log, wherever it is kept and however it is packed, as chunks."""

import codecs
import io
import re
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import PurePosixPath

from bartizan.errors import InputError
from bartizan.files.streams.remote import is_remote
from bartizan.files.streams.stream import ZIP, Stream, in_blocks
from bartizan.web.logs import request_files
from bartizan.web.logs.batches import parse
from bartizan.web.logs.chunks import Chunk, LineChunker, stated_layout
from bartizan.web.logs.formats import BY_FILE, role_of
from bartizan.web.logs.layouts import TARGET_ROLES
from bartizan.web.logs.parse.line import Outcome

_MAX_WHOLE = 2 << 30  # a HAR file, or a table that is packed or piped, is read at once

_HAR = re.compile(
    rb'\s*\{\s*"log"\s*:\s*\{\s*"(?:version|creator|browser|pages|entries|comment|_\w*)"'
)
_TABLE_SUFFIXES = {".csv", ".tsv", ".parquet"}
_HEADER_ROW = re.compile(r'[\w .@()"-]+(?:[,;\t][\w .@()"-]*)*')
_ESCAPE = re.compile(rb"\\.")
_MAX_QUOTES_IN_A_LINE = 256


def _count_quotes(text: bytes) -> int:
    """Only the server's own: it escapes those that a client sends."""
    return _ESCAPE.sub(b"", text).count(b'"')


def _ends_lines_with_cr(head: bytes) -> bool:
    """Whether a log's CRs end its lines. Otherwise a client sent them, and they split nothing."""
    text = head.strip()
    if b"\n" in text or b"\r" not in text or head.startswith(b"PAR1"):
        return False
    first, *later = filter(bytes.strip, text.split(b"\r"))
    is_quoted = _count_quotes(first) % 2 and _count_quotes(text) <= _MAX_QUOTES_IN_A_LINE
    if is_quoted and not head.endswith(b"\r"):
        return False
    if not head.endswith(b"\n"):
        return True
    # This is a log of one line, or else an editor has added the LF.
    return Outcome.UNPARSED not in next(parse(b"\n".join([first, later[0]]))).lines["outcome"]


def _kind_of(name: str, head: bytes) -> str:
    """`har`, `http` or `table`, or else `lines`."""
    first = head.lstrip().partition(b"\n")[0].strip()
    if _HAR.match(head):
        return "har"
    if request_files.REQUEST_LINE.match(first):
        return "http"
    row = first[:4096].decode("utf-8", "replace")
    names = re.split("[,;\t]", row.replace('"', "")) if _HEADER_ROW.fullmatch(row) else []
    is_named = bool(_TABLE_SUFFIXES.intersection(PurePosixPath(name.lower()).suffixes))
    is_table = TARGET_ROLES.intersection(map(role_of, names)) or (
        is_named and first[:1] not in b"/{#"
    )
    return "table" if head.startswith(b"PAR1") or is_table else "lines"


@dataclass
class LogFile(Stream):
    format: str | None = None
    is_optional: bool = False  # it was found in a folder, and may well be no log

    def kind(self, head: bytes) -> str:
        stated = (self.format or "").lower()
        return stated if stated in BY_FILE else "lines" if stated else _kind_of(self.name, head)

    def can_grow(self) -> bool:
        """No server ends its lines with CR, so such a log is a finished copy."""
        if self.size and not is_remote(self.name):
            with suppress(InputError), closing(self.blocks()) as blocks:  # the scan will say so
                next(blocks)
        return not self.is_packed and super().can_grow()

    def chunks(self) -> Iterator[Chunk]:
        """Yield all that can be read, and only then raise `InputError` if more could not."""
        later = self.blocks()
        blocks: Iterator[bytes] = chain([head := next(later)], later)
        kind = self.kind(head)
        if kind == "har":
            yield from request_files.in_chunks(
                request_files.read_har(self.name, self._whole(blocks))
            )
            return
        if kind == "http":
            yield from request_files.in_chunks(request_files.read_http(blocks))
            return
        if kind == "table":
            is_at_hand = not self.is_packed and self.size and not is_remote(self.name)
            blocks = request_files.read_table(
                self.name, None if is_at_hand else self._whole(blocks)
            )
        chunker = LineChunker(stated_layout(self.format))
        try:
            for block in blocks:
                yield from chunker.feed(block)
        except InputError:
            yield from chunker.finish()
            raise
        yield from chunker.finish()

    def _whole(self, blocks: Iterator[bytes]) -> bytes:
        content = io.BytesIO()
        for block in blocks:
            content.write(block)
            if content.tell() > _MAX_WHOLE:
                raise InputError(f"{self.name} must be read at once, and is over 2 GiB: split it")
        return content.getvalue()

    def blocks(self) -> Generator[bytes, None, None]:
        """Without a byte-order mark, and with no lone CR for a line's end."""
        blocks = in_blocks(self.pieces())
        head = next(blocks).removeprefix(codecs.BOM_UTF8)
        if head.startswith(ZIP):
            raise InputError(f"{self.name} is a zip archive: unpack it first")
        ends_lines_with_cr = _ends_lines_with_cr(head)
        self.is_packed |= ends_lines_with_cr
        for block in chain([head], blocks):
            yield block.replace(b"\r", b"\n") if ends_lines_with_cr else block
