"""What matters most under attack: the cost of alerts, and of starting up. All on one core.

Usage: python -m bench.under_attack CORPUS_FOLDER [alerts] [start]
"""

from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from bench.speed.inputs import Inputs
from bench.timing import print_table, run_bartizan, run_python, run_sections

LINES, ROUNDS = 300_000, 3
OUTPUTS = ["", "--json", *(f"--output a.{kind}" for kind in ("jsonl", "csv", "parquet"))]


def alerts(corpus: Path) -> None:
    with TemporaryDirectory() as folder:
        log = Inputs(corpus, Path(), Path(folder)).path("attacks.log", LINES)
        commands = {"the peer": ["-m", "bench.regex_scan", log]} | {
            f"`{f'scan {options}'.strip()}`": [
                *("-m", "bartizan", "scan", log),
                *(word.replace("a.", f"{folder}/a.") for word in options.split()),
            ]
            for options in (*OUTPUTS, "--html a.html")
        }
        rounds = [[run_python(*one, repeats=1) for one in commands.values()] for _ in range(ROUNDS)]
    runs = dict(zip(commands, zip(*rounds, strict=True), strict=True))
    cpu = {name: median(run.cpu for run in own) for name, own in runs.items()}
    print_table(
        (f"{LINES:,} attacks, with start-up", "CPU", "Times the peer", "Peak memory"),
        (
            (
                name,
                f"{own:.2f} s",
                f"{cpu['the peer'] / own:.2f}",
                f"{runs[name][0].megabytes:.0f} MB",
            )
            for name, own in cpu.items()
        ),
    )


def start(_: Path) -> None:
    runs = {
        '`python -c "import numpy"`': run_python("-c", "import numpy", repeats=9),
        "`bartizan check`": run_bartizan("check", "1 or 1=1--", repeats=9),
        "A ready `wsgi.Guard`": run_python(
            "-c", "import bartizan; bartizan.wsgi.Guard(None)", repeats=9
        ),
    }
    least = next(iter(runs.values())).cpu
    print_table(
        ("Start-up", "CPU", "Times as long", "Peak memory"),
        (
            (name, f"{run.cpu:.2f} s", f"{run.cpu / least:.1f}", f"{run.megabytes:.0f} MB")
            for name, run in runs.items()
        ),
    )


if __name__ == "__main__":
    run_bartizan("warm", repeats=1)
    run_sections(alerts, start)
