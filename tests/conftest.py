import os
import subprocess
import sys
from functools import partial
from random import Random
from urllib.parse import quote

import numpy as np
import polars as pl
import pytest
from hypothesis import HealthCheck, settings

from bartizan import Detector
from bartizan.learn.web.generate import RULES
from bartizan.learn.web.generate.grammar import Grammar
from bartizan.learn.web.rows import as_rows

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,  # the first example may compile a kernel
    database=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _share_compiled_networks(tmp_path_factory):
    """Many tests start the command, which would compile the same training step each time."""
    os.environ["JAX_COMPILATION_CACHE_DIR"] = str(tmp_path_factory.mktemp("jax"))
    os.environ["JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"] = "0"


@pytest.fixture(scope="session")
def detector():
    return Detector()


@pytest.fixture(scope="session")
def bartizan():
    """Run the real command. Whatever else happens, it must print no traceback."""

    def run(*arguments, stdin=b"", **options):
        command = [sys.executable, "-m", "bartizan", *map(str, arguments)]
        done = subprocess.run(command, input=stdin, capture_output=True, **options)
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert "Traceback" not in done.stderr, done.stderr
        return done

    run("warm")
    return run


@pytest.fixture(scope="session")
def log_line():
    def line(target="/", client="192.0.2.1", status=200, referer="-", agent="curl/8", user="-"):
        return (
            f'{client} - {user} [02/Mar/2025:10:00:00 +0100] "GET {target} HTTP/1.1" {status} 5 '
            f'"{referer}" "{agent}"\n'
        )

    return line


@pytest.fixture(scope="session")
def urls():
    """Make labelled URLs: so many with XSS, and as many benign ones, half of them with a query."""

    def make(count, seed=0):
        grammar = Grammar(RULES, Random(seed), ())
        word = partial(grammar.expand, "noun")
        texts = {
            "xss": (f"/{word()}?{word()}={quote(grammar.expand('markup'))}" for _ in range(count)),
            "benign": (
                f"/{word()}/{word()}" + f"?{word()}={word()}" * (n % 2) for n in range(count)
            ),
        }
        return [
            as_rows(pl.DataFrame({"text": list(rows), "label": label, "form": "url"}), "urls")
            for label, rows in texts.items()
        ]

    return make


@pytest.fixture(scope="session")
def flows():
    """Make flows in which a `scan` is a tiny UDP packet, and an `exfil` is a huge upload."""

    def make(seed, benign=1200, scan=40, exfil=24):
        random = np.random.default_rng(seed)
        labels = random.permutation(np.repeat(["BENIGN", "scan", "exfil"], [benign, scan, exfil]))
        count, packets = len(labels), random.integers(4, 60, len(labels))
        size = random.integers(300, 900, count) * np.where(labels == "exfil", 400, 1)
        return pl.DataFrame(
            {
                "Src IP": np.where(labels == "BENIGN", "10.0.0.5", "10.0.0.66"),
                "Src Port": random.integers(1024, 65536, count),
                "Dst IP": ["192.0.2.1"] * count,
                "Dst Port": random.choice([53, 443], count),
                "Timestamp": pl.Series(1_740_909_600_000 + np.arange(count) * 1000).cast(
                    pl.Datetime("ms")
                ),
                "proto": np.where((labels == "scan") | (random.random(count) < 0.2), "udp", "tcp"),
                "packets": np.where(labels == "scan", 1, packets),
                "bytes": np.where(labels == "scan", 40, packets * size),
                "idle": random.exponential(1, count).round(3),
                "Label": labels,
            }
        )

    return make


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="Fail if any test is skipped.")


def _skip_reasons(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    skipped = reporter.stats.get("skipped", ()) if reporter else ()
    return sorted({report.longrepr[2].removeprefix("Skipped: ") for report in skipped})


def pytest_terminal_summary(terminalreporter, config):
    for reason in _skip_reasons(config):
        terminalreporter.write_line(f"Tests were skipped, since {reason}", yellow=True)


def pytest_sessionfinish(session):
    if session.config.getoption("--no-skips") and _skip_reasons(session.config):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def pytest_make_parametrize_id(val, argname):
    """Packed bytes hold the time of packing, and xdist needs the same ids in every worker."""
    return argname if isinstance(val, bytes) else None
