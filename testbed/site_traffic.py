"""Made-up traffic of a small site, in which each kind of client is easy to plant."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from random import Random

CHROME = "Mozilla/5.0 (X11) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{}.0 Safari/537.36"
GOOGLEBOT = "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"
ORIGIN = "https://shop.example"
PAGES = {"/": 5120, "/about": 3300, "/shop/chairs": 9400, "/shop/lamps": 8100, "/login": 1800}
ASSETS = {"/static/site.css": 700, "/static/app.js": 41_000, "/static/logo.png": 2600}
_START = datetime(2025, 3, 2, 9, tzinfo=UTC)


@dataclass
class Site:
    """Collects the lines of a combined log.

    Attributes:
        unknown: The status and size with which the site answers a path that it does not have.
    """

    unknown: tuple[int, int] = (404, 153)
    lines: list[tuple[float, str]] = field(default_factory=list)

    def ask(
        self,
        client: str,
        target: str,
        at: float = 0,
        answer: tuple[int, int] | None = None,
        referer: str = "-",
        agent: str = CHROME.format(120),
        method: str = "GET",
        forwarded: str = "",
    ) -> None:
        size = (PAGES | ASSETS).get(target.partition("?")[0])
        status, size = answer or ((200, size) if size else self.unknown)
        time = f"{_START + timedelta(seconds=at):%d/%b/%Y:%H:%M:%S %z}"
        request = f"{method} {target} HTTP/1.1"
        line = f'{client} - - [{time}] "{request}" {status} {size} "{referer}" "{agent}"'
        self.lines.append((at, line + f' "{forwarded}"' * bool(forwarded) + "\n"))

    def view(self, client: str, page: str, at: float = 0, referer: str = "-", **rest: str) -> None:
        """Load a page with its assets, as a browser does."""
        self.ask(client, page, at, None, referer, **rest)
        for asset in ASSETS:
            self.ask(client, asset, at, None, ORIGIN + page, **rest)

    def add_visitors(self, count: int = 30) -> None:
        """People who browse. Some log in, and some mistype their password first."""
        random = Random(0)
        for number in range(count):
            client, at = f"192.0.2.{number + 1}", random.uniform(0, 3000)
            self.view(client, "/", at)
            self.view(client, random.choice(list(PAGES)[1:]), at + 9, ORIGIN + "/")
            for answer in [(200, 1850), (302, 0)][number % 3 :]:
                self.ask(client, "/login", at + 20, answer, ORIGIN + "/login", method="POST")

    def text(self) -> str:
        return "".join(line for _, line in sorted(self.lines, key=lambda timed: timed[0]))
