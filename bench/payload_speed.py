"""Speed of `Detector` and `scan`, beside libinjection and ModSecurity with the Core Rule Set.

Usage: python -m bench.payload_speed CORPUS_FOLDER [calls] [batches] [scan] [crafted]
"""

import gzip
import shutil
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import libinjection

from bartizan import Detector
from bartizan.web.logs.files import LogFile
from bartizan.web.scan.scanner import Scanner
from bartizan.web.scan.threads import scan_file
from bench import workloads
from bench.peers import ModSecurity, libinjection_flags
from bench.regex_scan import count_alerts
from bench.timing import cpu_seconds, print_table, run_bartizan, run_python, run_sections

MODSECURITY_ROWS = 1000  # evenly spaced; it needs over a millisecond for each
LINES = 1_000_000


def _each(check, texts, *arguments, repeats=3) -> float:
    """Microseconds a call."""

    def loop() -> None:
        for text in texts:
            check(text, *arguments)

    return cpu_seconds(loop, repeats) / len(texts) * 1e6


def _beside(ours: float, peer: float) -> str:
    return f"{peer:,.1f} µs ({peer / ours:,.1f}x)"


def calls(corpus: Path) -> None:
    modsecurity, rows = ModSecurity(), []
    requests = workloads.texts(corpus, "blazehttp")
    for name, form, texts in (
        ("`check_request`, blazehttp", "request", requests),
        ("`check_url`, web_urls", "url", workloads.texts(corpus, "web_urls")),
        ("`check_value`, recorded values", "value", workloads.recorded_values(corpus)),
        (
            "`check_value`, attack lists",
            "value",
            workloads.texts(corpus, "fuzzdb", "h5sc", benign=False),
        ),
    ):
        ours, uncached = (
            _each(getattr(Detector(remember_headers=remember), f"check_{form}"), texts)
            for remember in (True, False)
        )
        sample = texts[:: max(1, len(texts) // MODSECURITY_ROWS)]
        peers = (
            _each(libinjection_flags, texts, form),
            _each(modsecurity.flags, sample, form, repeats=1),
        )
        rows.append(
            (name, f"{ours:.1f} µs", f"{uncached:.1f} µs", *(_beside(ours, peer) for peer in peers))
        )
    attacks, detector = workloads.texts(corpus, "fuzzdb", "h5sc", benign=False), Detector()
    with_findings = _each(lambda text: detector.check_value(text).findings, attacks)
    print(f"On the attack lists, reading `findings` too makes it {with_findings:.1f} µs.\n")
    print_table(("One call each", "Bartizan", "No cache", "libinjection", "ModSecurity"), rows)


def _bare_libinjection(text: str) -> bool:
    return libinjection.is_sql_injection(text)["is_sqli"] or libinjection.is_xss(text)["is_xss"]


def batches(corpus: Path) -> None:
    detector, rows = Detector(), []
    attacks = workloads.texts(
        corpus, "fuzzdb", "h5sc", "payloadsallthethings", "libinjection", benign=False
    )
    for name, texts in (
        ("recorded values", workloads.recorded_values(corpus)),
        (
            "prose (ntrex_prose, clinc_queries)",
            workloads.texts(corpus, "ntrex_prose", "clinc_queries"),
        ),
        ("attack lists", attacks),
    ):
        ours = _each(detector.check_values, [texts], repeats=9) / len(texts)
        bare = _each(_bare_libinjection, texts, repeats=9)
        adapted = _each(libinjection_flags, texts, "value")
        rows.append(
            (name, f"{len(texts):,}", f"{ours:.2f} µs", _beside(ours, bare), _beside(ours, adapted))
        )
    print_table(
        ("`check_values`", "Values", "Bartizan", "libinjection, bare loop", "through its adapter"),
        rows,
    )


def _scan_warm(log: Path, remember_headers: bool) -> float:
    detector = Detector(remember_headers=remember_headers)
    seconds = cpu_seconds(lambda: list(scan_file(Scanner(detector), LogFile.at(str(log)), 1)))
    return seconds / LINES * 1e6


def scan(corpus: Path) -> None:
    with TemporaryDirectory() as folder:
        log, zipped, large = (Path(folder, name) for name in ("a.log", "a.log.gz", "large.log"))
        with large.open("w") as file:
            file.writelines(workloads.log_lines(corpus, 10 * LINES))
        with large.open() as file, log.open("w") as first_tenth:
            first_tenth.writelines(islice(file, LINES))
        with log.open("rb") as file, gzip.open(zipped, "wb", 6) as archive:
            shutil.copyfileobj(file, archive)
        with log.open() as file:
            sample = list(islice(file, MODSECURITY_ROWS))
        modsecurity = _each(count_alerts, [sample], ModSecurity().flags, repeats=1) / len(sample)
        loop = run_python("-m", "bench.regex_scan", log, repeats=1).cpu / LINES * 1e6
        runs = {
            "1 million lines, one core": run_bartizan("scan", log),
            "1 million lines, two cores": run_bartizan("scan", log, cores=2),
            "1 million lines gzipped, two cores": run_bartizan("scan", zipped, cores=2),
            "10 million lines, one core": run_bartizan("scan", large, repeats=1),
            "10 million lines, two cores": run_bartizan("scan", large, cores=2, repeats=1),
        }
        per_line = {
            "warm": _scan_warm(log, True),
            "warm, no cache": _scan_warm(log, False),
            "the command, with start-up": runs["1 million lines, one core"].cpu / LINES * 1e6,
        }
        print_table(
            (
                f"A line ({log.stat().st_size // LINES} bytes)",
                "Bartizan",
                "Regex and libinjection",
                "ModSecurity",
            ),
            (
                (name, f"{ours:.2f} µs", _beside(ours, loop), _beside(ours, modsecurity))
                for name, ours in per_line.items()
            ),
        )
    print_table(
        ("`bartizan scan`", "Wall", "CPU", "Peak memory"),
        (
            (name, f"{run.wall:.2f} s", f"{run.cpu:.2f} s", f"{run.megabytes:.0f} MB")
            for name, run in runs.items()
        ),
    )


def crafted(_: Path) -> None:
    detector = Detector()
    sizes = [
        workloads.crafted_values(size) for size in (workloads.MEGABYTE // 10, workloads.MEGABYTE)
    ]
    print_table(
        ("Crafted value", "0.1 MB", "1 MB"),
        (
            (
                name,
                *(
                    f"{_each(detector.check_value, [values[name]]) / 1000:.0f} ms"
                    for values in sizes
                ),
            )
            for name in sizes[0]
        ),
    )


if __name__ == "__main__":
    Detector().check_values([])  # compile and import before any clock starts
    run_sections(calls, batches, scan, crafted)
