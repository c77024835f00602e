"""Outside programs that some tests need."""

import pytest

from testbed.servers import find_program

_SOURCES = {
    **{name: f"apt-get install {name}" for name in ("nginx", "caddy", "chromium", "firefox-esr")},
    "fail2ban-regex": "apt-get install fail2ban",
    "traefik": "micromamba install -c conda-forge traefik",
}


def require_program(name):
    """Skip the test if the program is missing, and say how to install it."""
    if not find_program(name):
        pytest.skip(f"{name} is not installed: {_SOURCES[name]}")
