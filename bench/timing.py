"""Clocks, and tables in Markdown."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple


def cpu_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The median CPU time of `work`, over all of this process's threads."""
    times = []
    for _ in range(repeats):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return median(times)


class Run(NamedTuple):
    """The seconds and the peak memory of one whole program."""

    wall: float
    cpu: float
    megabytes: float


# A child starts with its parent's peak memory, so a small go-between does the measuring.
_MEASURE = """
import os, subprocess, sys, time
os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: int(sys.argv[1])])
started = time.perf_counter()
child = subprocess.Popen(sys.argv[2:], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
sys.exit(os.waitstatus_to_exitcode(status))
"""


def run_python(
    *arguments: object,
    cores: int = 1,
    repeats: int = 3,
    stdin: Path | None = None,
    **environment: str,
) -> Run:
    """The median of whole runs of the interpreter, start-up included."""
    runs = []
    for _ in range(repeats):
        done = subprocess.run(
            [sys.executable, "-c", _MEASURE, str(cores), sys.executable, *map(str, arguments)],
            env=os.environ | environment,
            input=stdin.read_text() if stdin else "",
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise RuntimeError(done.stderr)
        runs.append(map(float, done.stdout.split()))
    return Run(*map(median, zip(*runs, strict=True)))


def run_bartizan(*arguments: object, cores: int = 1, repeats: int = 3, **environment: str) -> Run:
    return run_python("-m", "bartizan", *arguments, cores=cores, repeats=repeats, **environment)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print("|", " | ".join(header), "|")
    print("|---" + "|--:" * (len(header) - 1) + "|")
    for row in rows:
        print("|", " | ".join(map(str, row)), "|", flush=True)
    print()


def run_sections(*sections: Callable[[Path], None]) -> None:
    """Run the sections that the command line names after its folder, or else all of them."""
    by_name = {section.__name__: section for section in sections}
    for name in sys.argv[2:] or by_name:
        by_name[name](Path(sys.argv[1]))
