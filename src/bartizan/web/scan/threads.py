"""Scan one log on several threads, in order and in flat memory."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol, TypeVar

from bartizan.errors import InputError
from bartizan.web.logs.files import LogFile
from bartizan.web.scan.results import ScanResult
from bartizan.web.scan.scanner import Scanner

_Result = TypeVar("_Result", covariant=True)
_CHUNKS_AHEAD = 2  # for each thread, so that none waits for the reader


class Pending(Protocol[_Result]):
    """A result that a thread or a cluster's worker may not have finished."""

    def done(self) -> bool: ...
    def result(self) -> _Result: ...


def in_order(submissions: Iterable[Pending[_Result]], ahead: int) -> Iterator[_Result]:
    """A fault in reading is raised only after the results of all that was read before it."""
    pending: deque[Pending[_Result]] = deque()
    remaining, failure = iter(submissions), None
    while True:
        try:
            pending.append(next(remaining))
        except StopIteration:
            break
        except InputError as error:
            failure = error
            break
        while pending and (pending[0].done() or len(pending) > ahead):
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()
    if failure:
        raise failure


def scan_file(scanner: Scanner, log: LogFile, jobs: int) -> Iterator[ScanResult]:
    """Yield each chunk's result."""
    with ThreadPoolExecutor(jobs) as threads:
        submissions = (threads.submit(scanner.scan, log.name, chunk) for chunk in log.chunks())
        yield from in_order(submissions, _CHUNKS_AHEAD * jobs)
