"""Ask offline Chromium whether a text runs script when a page echoes it."""

import re
from contextlib import contextmanager
from enum import IntEnum
from pathlib import Path

from playwright.sync_api import sync_playwright

from testbed.servers import find_program

# Each place that echoes a text, with what the text must hold to be more than text there.
_PLACES = {
    "<div>{}</div>": "<",
    '<a href="{}">link</a>': '["&:]',
    "<a href='{}'>link</a>": "'",
    "<input value={}>": r"^[^<]*\s.*=",
    '<script>var echo = "{}";\n</script>': '"|</script',
    "<script>var echo = '{}';\n</script>": "'",
    "<script>var echo = `{}`;\n</script>": r"`|\$\{",
    '<script>String("{}");\n</script>': r'"\)',
    "<script>String('{}');\n</script>": r"'\)",
}
# The page may load nothing. A refused script still shows, as a violation of this policy.
_POLICY = "default-src data: 'unsafe-inline' 'unsafe-eval'"
_OFFLINE = [
    "--host-resolver-rules=MAP * ~NOTFOUND",  # a preconnect is no request, so no route sees it
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


class Effect(IntEnum):
    """The most that a text did in any place. `browser.js` reports these numbers."""

    NOTHING = 0
    RUNS = 1  # some script ran, perhaps only a call to a function that the page lacks
    ATTACKS = 2  # it opened a dialog, read a secret or asked for a remote script


@contextmanager
def offline_browser():
    """Yield a function that gives the `Effect` of each text in a list."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=find_program("chromium"), args=_OFFLINE
        )
        context = browser.new_context(offline=True, service_workers="block", accept_downloads=False)
        context.route("**/*", lambda route: route.abort())
        context.add_init_script(path=Path(__file__).with_suffix(".js"))
        page = context.new_page()
        page.set_content(f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">')
        yield lambda texts: [
            Effect(effect) for effect in page.evaluate("judgeAll", list(map(_echoes, texts)))
        ]


def _echoes(text):
    return [
        place.format(text) for place, needed in _PLACES.items() if re.search(needed, text, re.I)
    ]
