"""A real Dask scheduler, with two worker processes."""

import gzip

import pytest

from bartizan.web.logs.sources import find_logs
from bartizan.web.scan import cluster
from bartizan.web.scan.results import ScanResult
from bartizan.web.scan.scanner import Scanner
from bartizan.web.scan.threads import scan_file
from testbed.log_writers import VISITS, write_lines
from testbed.servers import dask_cluster


@pytest.fixture(scope="module")
def dask(bartizan):
    with dask_cluster(2) as started:
        yield started


@pytest.fixture
def folder(tmp_path):
    visits = VISITS[:1] * 20 + VISITS
    (tmp_path / "a.log").write_text("\ufeff" + write_lines("ALB", visits * 200) + "junk")
    (tmp_path / "b.log").write_text(write_lines("IIS", visits * 50))
    (tmp_path / "c.log.gz").write_bytes(gzip.compress(write_lines("Caddy", visits).encode()))
    (tmp_path / "b.txt").write_text("no log at all\n")
    return tmp_path


def test_the_command_prints_what_a_local_scan_prints(bartizan, dask, folder):
    local, spread = (
        bartizan("scan", "--json", folder, *more) for more in ([], ["--cluster", dask[0]])
    )
    assert local.stdout.count("\n") == 4 * 251
    assert (spread.returncode, spread.stdout) == (0, local.stdout)


def test_a_split_file_gives_the_same_alerts_though_a_worker_is_killed(
    detector, dask, folder, monkeypatch
):
    monkeypatch.setattr(cluster, "PIECE_SIZE", 19_997)
    (address, workers), scanner, logs = dask, Scanner(detector), find_logs([str(folder / "a.log")])
    local, spread, pieces = ScanResult(), ScanResult(), 0
    for scanned in scan_file(scanner, logs[0], 1):
        local.extend(scanned)
    with cluster.connect(address, scanner, logs, lambda: True) as connected:
        for pieces, scanned in enumerate(connected.scan(logs[0]), 1):
            spread.extend(scanned)
            if pieces == 10:
                workers[0].kill()
    assert pieces > 50
    assert (spread.coverage, spread.alerts) == (local.coverage, local.alerts)


def test_a_pipe_is_refused(bartizan):
    done = bartizan("scan", "-", "--cluster", "tcp://127.0.0.1:1")
    assert (done.returncode, "cannot read a pipe" in done.stderr) == (2, True)
