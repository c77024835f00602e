import subprocess
import sys

import pytest
from hypothesis import HealthCheck, settings

from bartizan import Detector

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,  # the first example may compile a kernel
    database=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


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
