"""Cut a stream of bytes into chunks of whole lines, each of which can be parsed on its own."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from bartizan.errors import InputError
from bartizan.web.logs.batches import MAX_LINE, Batch, parse
from bartizan.web.logs.containers import BARE, Wrapping, find_wrapping
from bartizan.web.logs.formats import BY_FILE, BY_LINE, TEMPLATES
from bartizan.web.logs.layouts import BY_SHAPE, HEADER, Layout, from_header, from_template
from bartizan.web.logs.parse.line import Role

_SAMPLED_LINES = 20
_MAX_WAITING_LINES = 256  # for the last part of a line that a container runtime cut


class Chunk(Protocol):
    """A piece of a log that can be parsed without the rest, on any thread or machine."""

    def batches(self) -> Iterator[Batch]: ...


@dataclass(frozen=True)
class Lines:
    """A chunk of whole log lines, with their layout and any container runtime's wrapping."""

    data: bytes
    layout: Layout
    wrapping: Wrapping

    def unwrap(self, lines: bytes) -> bytes:
        return self.wrapping.unwrap(lines)

    def batches(self) -> Iterator[Batch]:
        return parse(self.unwrap(self.data), self.layout)


def stated_layout(format: str | None) -> Layout | None:
    """What `--format` says about the order of a line's parts, if anything."""
    if format is None or format.lower() in (*BY_LINE, *BY_FILE):
        return None
    if format.lower() not in TEMPLATES and "$" not in format and "%" not in format:
        names = ", ".join(sorted([*TEMPLATES, *BY_LINE, *BY_FILE]))
        raise InputError(
            f"unknown format {format!r}: give a log_format or LogFormat line, or {names}"
        )
    return from_template(TEMPLATES.get(format.lower(), format))


def _fits(layout: Layout, sample: bytes, needs_time: bool = False) -> bool:
    """Whether the layout's own columns find a status, and perhaps a time, in some line."""
    for batch in parse(sample, layout):
        statuses = batch.lines["spans"][:, Role.STATUS, 1]  # the combined parser keeps no such span
        is_json = batch.data[batch.lines["spans"][:, Role.RAW, 0]] == ord("{")
        found = np.flatnonzero((statuses > 0) & ~is_json)
        if batch.times(found).lengths.any() if needs_time else len(found):
            return True
    return False


def _recognise(sample: bytes) -> Layout:
    layouts = map(from_template, TEMPLATES.values())
    return next((layout for layout in layouts if _fits(layout, sample, needs_time=True)), BY_SHAPE)


class LineChunker:
    """Split a byte stream into chunks of whole lines, and detect their format.

    Memory use is constant.

    Attributes:
        blank: An empty chunk that holds the detected format, or None before the first line.
            Another chunker can be given it, to start in the middle of the same file.
    """

    def __init__(self, layout: Layout | None, blank: Lines | None = None) -> None:
        self._stated, self.blank, self._rest = layout, blank, b""

    def feed(self, block: bytes) -> Iterator[Lines]:
        if len(self._rest) >= MAX_LINE:
            self._rest, block = self._rest[:MAX_LINE], b"".join(block.partition(b"\n")[1:])
        whole = block.rfind(b"\n") + 1
        if whole:
            lines, self._rest = b"".join((self._rest, memoryview(block)[:whole])), b""
            end = self._end_of_whole_records(lines)
            lines, self._rest = lines[:end], lines[end:]
            yield from self._chunks(lines)
        self._rest += block[whole:]

    def finish(self) -> Iterator[Lines]:
        """Yield what is left at the end of the stream, such as a line with no line break."""
        rest, self._rest = self._rest, b""
        if rest:
            yield from self._chunks(rest)

    def _end_of_whole_records(self, lines: bytes) -> int:
        """Where the chunk may end without separating the parts of a line that a runtime split."""
        wrapping = (self.blank or self._detect_format(lines)).wrapping
        if wrapping == BARE:
            return len(lines)
        start = len(lines)
        for _ in range(_MAX_WAITING_LINES):
            earlier = lines.rfind(b"\n", 0, max(start - 1, 0)) + 1
            if len(lines) - earlier >= MAX_LINE // 2:
                break
            start = earlier
        if start == len(lines):
            return start
        end, unfinished = len(lines) if start else 0, set[Hashable]()
        for _, stream, is_partial in wrapping.parts(lines[start:]):
            (unfinished.add if is_partial else unfinished.discard)(stream)
            start = lines.index(b"\n", start) + 1
            end = end if unfinished else start
        return end

    def _chunks(self, lines: bytes) -> Iterator[Lines]:
        blank, start = self.blank or self._detect_format(lines), 0
        # A header holds for the lines below it, and may come again with other columns.
        for header in HEADER.finditer(lines) if self._stated is None else ():
            if lines[header.start() - 1 : header.start()] in (b"", b"\n"):
                yield replace(blank, data=lines[start : header.start()])
                blank, start = replace(blank, layout=from_header(header[0])), header.start()
        self.blank = blank if self.blank or lines.strip() else None
        yield replace(blank, data=lines[start:])

    def _detect_format(self, lines: bytes) -> Lines:
        first = lines.lstrip().split(b"\n", _SAMPLED_LINES)[:_SAMPLED_LINES]
        wrapping, sample = find_wrapping(first), b"\n".join(first)
        unwrapped = wrapping.unwrap(sample)
        # The stated format's own first field may look like a container's prefix.
        if self._stated and not _fits(self._stated, unwrapped) and _fits(self._stated, sample):
            wrapping = BARE
        return Lines(b"", self._stated or _recognise(unwrapped), wrapping)
