"""Scan one log on several threads, in order and in flat memory."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from bartizan.alerts.record import Alert
from bartizan.detector import Detector
from bartizan.errors import InputError
from bartizan.logs.chunks import LogFile
from bartizan.scan.chunk import Coverage, Scanned, scan_chunk

_CHUNKS_AHEAD = 2  # for each thread, so that none waits for the reader


def _scan_chunks(detector: Detector, log: LogFile, jobs: int) -> Iterator[Scanned]:
    pending: deque[Future[Scanned]] = deque()
    failure = None
    with ThreadPoolExecutor(jobs) as threads:
        try:
            for chunk in log.chunks():
                pending.append(threads.submit(scan_chunk, detector, log.name, chunk))
                while pending and (pending[0].done() or len(pending) > _CHUNKS_AHEAD * jobs):
                    yield pending.popleft().result()
        except InputError as error:
            failure = error
        while pending:
            yield pending.popleft().result()
    if failure:
        raise failure


def scan_file(
    detector: Detector, log: LogFile, jobs: int, coverage: Coverage
) -> Iterator[list[Alert]]:
    """Yield each chunk's alerts, and keep `coverage` up to date.

    Raises:
        InputError: After all else, if the file was cut short or has no line of a known format.
    """
    for scanned in _scan_chunks(detector, log, jobs):
        so_far = Scanned(coverage)
        so_far.extend(scanned)
        yield so_far.alerts
    if coverage.unparsed.count and not coverage.parsed:
        raise InputError(
            f"no line of {log.name} is in a known format: expected the common or combined log "
            "format, or one URL a line, as plain or gzipped UTF-8"
        )
