"""One log, wherever it is kept and however it is packed, as chunks."""

import codecs
import io
import re
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import PurePosixPath

from bartizan.errors import InputError
from bartizan.logs import records
from bartizan.logs.chunks import Chunk, Cutter, stated_layout
from bartizan.logs.formats import BY_FILE, role_of
from bartizan.logs.layouts import TARGET_ROLES
from bartizan.streams.stored import ZIP, Stream, in_blocks, is_remote

_MAX_WHOLE = 2 << 30  # a HAR file, or a table that is packed or piped, is read at once

_HAR = re.compile(
    rb'\s*\{\s*"log"\s*:\s*\{\s*"(?:version|creator|browser|pages|entries|comment|_\w*)"'
)
_TABLE_SUFFIXES = {".csv", ".tsv", ".parquet"}
_HEADER_ROW = re.compile(r'[\w .@()"-]+(?:[,;\t][\w .@()"-]*)*')


def _kind_of(name: str, head: bytes) -> str:
    """`har`, `http` or `table`, or else `lines`."""
    first = head.lstrip().partition(b"\n")[0].strip()
    if _HAR.match(head):
        return "har"
    if records.REQUEST_LINE.match(first):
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

    def chunks(self) -> Iterator[Chunk]:
        """Yield all that can be read, and only then raise `InputError` if more could not."""
        later = self.blocks()
        blocks: Iterator[bytes] = chain([head := next(later)], later)
        kind = self.kind(head)
        if kind == "har":
            yield from records.in_chunks(records.read_har(self.name, self._whole(blocks)))
            return
        if kind == "http":
            yield from records.in_chunks(records.read_http(blocks))
            return
        if kind == "table":
            is_at_hand = not self.is_packed and self.size and not is_remote(self.name)
            blocks = records.read_table(self.name, None if is_at_hand else self._whole(blocks))
        cutter = Cutter(stated_layout(self.format))
        try:
            for block in blocks:
                yield from cutter.feed(block)
        except InputError:
            yield from cutter.finish()
            raise
        yield from cutter.finish()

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
        is_text = not head.startswith(b"PAR1")
        ends_lines_with_cr = is_text and b"\n" not in head and b"\r" in head.rstrip()
        self.is_packed |= ends_lines_with_cr
        for block in chain([head], blocks):
            yield block.replace(b"\r", b"\n") if ends_lines_with_cr else block
