"""`scan` on each format, and on a Dask cluster.

Usage: python -m bench.log_speed CORPUS_FOLDER [formats] [cluster]
"""

from collections import deque
from pathlib import Path
from tempfile import TemporaryDirectory

from bartizan import Detector
from bartizan.web.logs.files import LogFile
from bartizan.web.scan.scanner import Scanner
from bartizan.web.scan.threads import scan_file
from bench.timing import cpu_seconds, print_table, run_bartizan, run_sections
from bench.workloads import visits
from testbed.log_writers import LINES, write_lines
from testbed.servers import dask_cluster

REQUESTS, HUGE = 50_000, 20_000_000


def _repeat(path: Path, text: str, times: int) -> Path:
    with path.open("wb") as file:
        file.writelines([text.encode()] * times)
    return path


def formats(corpus: Path) -> None:
    requests, scanner, costs = list(visits(corpus, REQUESTS)), Scanner(Detector()), {}
    with TemporaryDirectory() as folder:
        for name in LINES:
            path = _repeat(Path(folder, "log"), write_lines(name, requests), 1)
            seconds = cpu_seconds(
                lambda path=path: deque(scan_file(scanner, LogFile.at(str(path)), 1), 0), 5
            )
            costs[name] = path.stat().st_size // REQUESTS, seconds
    print_table(
        ("Format", "Bytes a line", "Requests a CPU second", "Of combined"),
        (
            (name, size, f"{REQUESTS / seconds:,.0f}", f"{costs['combined'][1] / seconds:.0%}")
            for name, (size, seconds) in costs.items()
        ),
    )


def cluster(corpus: Path) -> None:
    walls = []
    with TemporaryDirectory() as folder:
        text = write_lines("combined", visits(corpus, REQUESTS))
        small = _repeat(Path(folder, "small"), text, 1)
        log = _repeat(Path(folder, "log"), text, HUGE // REQUESTS)
        size = log.stat().st_size
        for workers in (1, 2):
            with dask_cluster(workers) as (address, _):
                run_bartizan("scan", small, "--cluster", address, cores=2, repeats=1)
                walls.append(
                    run_bartizan("scan", log, "--cluster", address, cores=2, repeats=1).wall
                )
    print_table(
        (f"{HUGE:,} lines, {size / 1e9:.1f} GB", "Wall", "MB a second", "Times one worker"),
        (
            (
                f"{n} Dask worker{'s' * (n > 1)}",
                f"{wall:.1f} s",
                f"{size / wall / 1e6:.0f}",
                f"{walls[0] / wall:.2f}",
            )
            for n, wall in enumerate(walls, 1)
        ),
    )


if __name__ == "__main__":
    run_sections(formats, cluster)
