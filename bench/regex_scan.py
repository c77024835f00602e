"""The scanner that a user would write: a regular expression, then a peer on each target."""

import re
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

from bench.peers import libinjection_flags

_COMBINED = re.compile(r'(\S+) \S+ \S+ \[([^\]]*)\] "\S+ (\S+)[^"]*" (\d+) \S+ "([^"]*)" "([^"]*)"')


def count_alerts(lines: Iterable[str], flags: Callable[[str, str], object]) -> int:
    return sum(bool(flags(match[3], "url")) for match in map(_COMBINED.match, lines) if match)


if __name__ == "__main__":
    with Path(sys.argv[1]).open() as log:
        print(count_alerts(log, libinjection_flags))
