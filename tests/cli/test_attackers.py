"""`scan --attackers`, and what the terminal leads with."""

import json
import signal
import subprocess

import polars as pl
import pytest

from testbed.servers import EXAMPLES, dask_cluster, python, wait_for
from testbed.site_traffic import Site
from tests.programs import require_program

GUESSER, PROBER, SEARCHER = "203.0.113.5", "2001:db8::66", "198.51.100.7"
FORMULA = "=cmd|'/c calc'!A0 \x1b[2J"


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    site = Site()
    site.add_visitors()
    for second in range(20):
        site.ask(GUESSER, "/login", second, (200, 1850), method="POST")
    site.ask(PROBER, "/.git/config", 30, (200, 92), agent=FORMULA)
    site.ask(SEARCHER, "/shop/lamps?q=1%27+or+1=1--", 40)
    path = tmp_path_factory.mktemp("attackers") / "access.log"
    path.write_text(site.text())
    return path


def attackers(bartizan, log, file, *options):
    done = bartizan("scan", log, "--attackers", file, *options)
    assert done.returncode == 0, done.stderr
    return file.read_text() if file.suffix != ".parquet" else ""


def test_the_terminal_opens_with_what_may_have_worked(bartizan, log):
    lines = bartizan("scan", log).stdout.splitlines()
    assert lines[:2] == ["1 attack may have worked", "  GET /.git/config  200"]
    assert lines[4] == "3 attackers, 2 safe to ban"
    assert lines[5].startswith(f"  {PROBER}  ban")


def test_every_format_names_the_same_attackers(bartizan, log, tmp_path):
    rows = list(map(json.loads, attackers(bartizan, log, tmp_path / "a.jsonl").splitlines()))
    expected = [(PROBER, True), (GUESSER, True), (SEARCHER, False)]
    assert [(row["address"], row["ban"]) for row in rows] == expected
    assert rows[1]["reasons"] == ["made 20 attempts to log in at /login"]
    seen = rows[0]["evidence"][0]
    assert "/.git/config" in log.read_text().splitlines()[seen["line"] - 1]
    assert attackers(bartizan, log, tmp_path / "a.txt").split() == sorted([PROBER, GUESSER])
    attackers(bartizan, log, tmp_path / "a.parquet", "--json")
    table = pl.read_parquet(tmp_path / "a.parquet")
    assert table.select("address", "ban").rows() == expected
    assert table["reasons"].to_list() == [row["reasons"] for row in rows]
    attackers(bartizan, log, tmp_path / "a.csv")
    assert pl.read_csv(tmp_path / "a.csv")["user_agent"][0] == "'=cmd|'/c calc'!A0 \\x1b[2J"


@pytest.mark.parametrize("suffix", [".txt", ".jsonl", ".csv", ".parquet"])
def test_a_clean_log_gives_a_file_with_nobody_in_it(bartizan, log_line, tmp_path, suffix):
    (tmp_path / "a.log").write_text(log_line())
    written = attackers(bartizan, tmp_path / "a.log", tmp_path / f"a{suffix}")
    assert len(written.splitlines()) == (suffix == ".csv")


def test_a_cluster_names_the_same_attackers(bartizan, log, tmp_path):
    with dask_cluster(1) as (address, _):
        spread = attackers(bartizan, log, tmp_path / "a.jsonl", "--cluster", address)
    assert spread == attackers(bartizan, log, tmp_path / "b.jsonl", "--jobs", 1)


def test_following_keeps_the_list_up_to_date_and_lifts_old_bans(bartizan, log, tmp_path):
    def banned():
        return bans.exists() and bans.read_text().split()

    growing, bans, later = tmp_path / "a.log", tmp_path / "bans.txt", Site()
    growing.write_text(log.read_text())
    later.ask("203.0.113.9", "/.env", 2 * 86_400)
    command = python("bartizan", "scan", growing, "--follow", "--attackers", bans)
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            wait_for(lambda: banned() == sorted([PROBER, GUESSER]))
            with growing.open("a") as file:
                file.write(later.text())
            wait_for(lambda: banned() == ["203.0.113.9"])
        finally:
            process.send_signal(signal.SIGTERM)
    assert (process.returncode, banned()) == (0, ["203.0.113.9"])


def test_the_fail2ban_filter_bans_the_listed_addresses(bartizan, log, tmp_path):
    require_program("fail2ban-regex")
    attackers(bartizan, log, bans := tmp_path / "bans.txt")
    command = "fail2ban-regex", "--out", "ip", bans, EXAMPLES / "fail2ban-filter.conf"
    found = subprocess.run(command, capture_output=True, text=True, check=True)
    assert found.stdout.split() == sorted([PROBER, GUESSER])
