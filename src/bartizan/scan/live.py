"""Scan logs as they are written."""

from collections.abc import Callable, Iterator, Sequence

from bartizan.logs.chunks import Cutter, stated_layout
from bartizan.logs.files import LogFile
from bartizan.scan.chunk import Scanner
from bartizan.scan.coverage import Coverage, Scanned
from bartizan.streams.follow import follow


def scan_live(
    current_scanner: Callable[[], Scanner], logs: Sequence[LogFile]
) -> Iterator[tuple[str, Coverage, Scanned]]:
    """Yield each result with its file's name and coverage so far. A half-written line waits."""
    streams: dict[object, tuple[Cutter, Coverage]] = {}
    layout = stated_layout(logs[0].format)
    for growth in follow(logs):
        scanner = current_scanner()  # also when idle, so that a reload is answered at once
        if growth is None:
            continue
        name, stream, data = growth
        cutter, coverage = streams.setdefault(stream, (Cutter(layout), Coverage()))
        for chunk in cutter.feed(data) if data else streams.pop(stream)[0].finish():
            yield name, coverage, scanner.scan(name, chunk)
