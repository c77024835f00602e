"""Whom `scan --attackers` names and bans in real access logs, beside CrowdSec.

Usage: python -m bench.attackers LOG_FOLDER [CROWDSEC_ROOT]

The folder holds NAME.log.gz for each log below, and client_labels.toml says who their clients are.
Unclear clients count neither way. bench/crowdsec.py says how to make the root.
"""

import gzip
import json
import sys
import tomllib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.crowdsec import banned_clients
from bench.timing import print_table, run_bartizan

LOGS = {
    "Development": ("ajitmp_2024", "klog_2020", "jduchnowski_2019"),
    "Held out": ("secrepo_2021_2022", "tdsereno_2022", "apuc_proxy_2020"),
}
HUMANS = "human_sessions_2019"  # its source labels every client a person

# Each column counts the clients that have a label and a verdict. "all" is every client.
COLUMNS = {
    "Hostile": ("hostile", "all"),
    "Named": ("hostile", "named"),
    "Banned": ("hostile", "banned"),
    "Banned by CrowdSec": ("hostile", "crowdsec"),
    "Visitors": ("visitor", "all"),
    "Visitors named": ("visitor", "named"),
    "Visitors by CrowdSec": ("visitor", "crowdsec"),
    "Crawlers": ("crawler", "all"),
    "Crawlers named": ("crawler", "named"),
    "Crawlers by CrowdSec": ("crawler", "crowdsec"),
}
Counts = Counter[tuple[str, str]]


def _clients(log: Path) -> set[str]:
    with gzip.open(log) as lines:
        return {line.split()[0].decode() for line in lines}


def _attackers(log: Path) -> list[dict]:
    with TemporaryDirectory() as folder:
        output = Path(folder, "attackers.jsonl")
        run_bartizan("scan", log, "--attackers", output, repeats=1)
        return [json.loads(line) for line in output.read_bytes().splitlines()]


def _count(log: Path, labels: dict[str, list[str]], crowdsec: Path | None) -> Counts:
    attackers = _attackers(log)
    verdicts = {
        "all": _clients(log),
        "named": {row["address"] for row in attackers},
        "banned": {row["address"] for row in attackers if row["ban"]},
        "crowdsec": banned_clients(crowdsec, log) if crowdsec else set(),
    }
    return Counter(
        {
            (label, verdict): len(addresses.intersection(labelled))
            for label, labelled in labels.items()
            for verdict, addresses in verdicts.items()
        }
    )


def _rows(folder: Path, crowdsec: Path | None) -> Iterator[tuple[str, Counts]]:
    labels = tomllib.loads(Path(__file__).with_name("client_labels.toml").read_text())
    for group, names in LOGS.items():
        counts = {name: _count(folder / f"{name}.log.gz", labels[name], crowdsec) for name in names}
        yield from counts.items()
        yield f"**{group}**", sum(counts.values(), Counter())
    log = folder / f"{HUMANS}.log.gz"
    yield HUMANS, _count(log, {"visitor": list(_clients(log))}, crowdsec)


def _cell(counts: Counts, label: str, verdict: str) -> str:
    count, total = counts[label, verdict], counts[label, "all"]
    is_share = label == "hostile" and verdict != "all" and total
    return f"{count} ({count / total:.1%})" if is_share else str(count)


def main(folder: Path, crowdsec: Path | None = None) -> None:
    columns = {title: key for title, key in COLUMNS.items() if crowdsec or "crowdsec" not in key}
    print_table(
        ("Log", *columns),
        (
            (name, *(_cell(counts, *key) for key in columns.values()))
            for name, counts in _rows(folder, crowdsec)
        ),
    )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
