"""Read one log, local or remote and compressed or not, as chunks."""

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
from bartizan.web.logs.alert_lines import ALERT_LINE
from bartizan.web.logs.batches import parse
from bartizan.web.logs.chunks import Chunk, LineChunker, stated_layout
from bartizan.web.logs.formats import BY_FILE, role_of
from bartizan.web.logs.layouts import TARGET_ROLES
from bartizan.web.logs.parse.line import Outcome
from bartizan.web.logs.request_files import (
    REQUEST_LINE,
    NotALogError,
    in_chunks,
    read_har,
    read_http,
    read_table,
)

_MAX_WHOLE = 2 << 30  # a HAR file, or a table that is compressed or piped, is read at once

_HAR = re.compile(
    rb'\s*\{\s*"log"\s*:\s*\{\s*"(?:version|creator|browser|pages|entries|comment|_\w*)"'
)
_TABLE_SUFFIXES = {".csv", ".tsv", ".parquet"}
_HEADER_ROW = re.compile(r'[\w .@()"-]+(?:[,;\t][\w .@()"-]*)*')
_ESCAPE = re.compile(rb"\\.")
_MAX_QUOTES_IN_A_LINE = 256


def _count_quotes(text: bytes) -> int:
    """Count the unescaped quotes. These are the server's, since it escapes a client's."""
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


def _holds_only_alerts(head: bytes) -> bool:
    """Whether it has Bartizan's alerts, and no line of an access log among them."""
    others, alerts = ALERT_LINE.subn(b"", head)
    outcomes = (batch.lines["outcome"] for batch in parse(others))
    return bool(alerts) and not any(Outcome.REQUEST in some for some in outcomes)


def _kind_of(name: str, head: bytes) -> str:
    """Recognise a file by its name and start, as `har`, `http`, `table` or `lines`."""
    first = head.lstrip().partition(b"\n")[0].strip()
    if _HAR.match(head):
        return "har"
    if REQUEST_LINE.match(first):
        return "http"
    row = first[:4096].decode("utf-8", "replace")
    names = re.split("[,;\t]", row.replace('"', "")) if _HEADER_ROW.fullmatch(row) else []
    has_table_suffix = _TABLE_SUFFIXES.intersection(PurePosixPath(name.lower()).suffixes)
    has_url_column = TARGET_ROLES.intersection(map(role_of, names))
    is_table = has_url_column or (has_table_suffix and first[:1] not in b"/{#")
    return "table" if head.startswith(b"PAR1") or is_table else "lines"


@dataclass
class LogFile(Stream):
    """One log to scan. `format` is the value of `--format`, or None to recognise it."""

    format: str | None = None
    is_optional: bool = False  # it was found in a folder, so it is skipped if it is not a log

    def kind(self, head: bytes) -> str:
        """`har`, `http`, `table` or `lines`: as `format` states, or else as recognised."""
        stated = (self.format or "").lower()
        return stated if stated in BY_FILE else "lines" if stated else _kind_of(self.name, head)

    def can_grow(self) -> bool:
        """Whether `--follow` should watch it. A log with CR line ends is a copy, so it cannot."""
        if self.size and not is_remote(self.name):
            with suppress(InputError), closing(self.blocks()) as blocks:  # the scan reports it
                if _holds_only_alerts(next(blocks)) and not self.format:
                    return False
        return not self.is_packed and super().can_grow()

    def chunks(self) -> Iterator[Chunk]:
        """Yield all that can be read, and only then raise `InputError` if more could not."""
        later = self.blocks()
        blocks: Iterator[bytes] = chain([head := next(later)], later)
        kind = self.kind(head)
        if kind != "http" and not self.format and _holds_only_alerts(head):
            raise NotALogError(
                f"{self.name} holds Bartizan's own alerts, and is no access log. To find the "
                f"false alarms among them, run: bartizan policy suggest {self.name}"
            )
        if kind == "har":
            yield from in_chunks(read_har(self.name, self._whole(blocks)))
        elif kind == "http":
            yield from in_chunks(read_http(blocks))
        elif kind == "table":
            is_plain_file = not self.is_packed and self.size and not is_remote(self.name)
            rows = read_table(self.name, None if is_plain_file else self._whole(blocks))
            yield from self._line_chunks(rows)
        else:
            yield from self._line_chunks(blocks)

    def _line_chunks(self, blocks: Iterator[bytes]) -> Iterator[Chunk]:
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
        """Yield the log's bytes, without a byte-order mark, and with LF where lines end in CR."""
        blocks = in_blocks(self.pieces())
        head = next(blocks).removeprefix(codecs.BOM_UTF8)
        if head.startswith(ZIP):
            raise InputError(f"{self.name} is a zip archive: unpack it first")
        ends_lines_with_cr = _ends_lines_with_cr(head)
        self.is_packed |= ends_lines_with_cr
        for block in chain([head], blocks):
            yield block.replace(b"\r", b"\n") if ends_lines_with_cr else block
