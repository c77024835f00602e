"""The middleware and `serve`, beside ModSecurity with the Core Rule Set. All is on loopback.

Usage: python -m bench.guard_speed CORPUS_FOLDER [middleware] [server] [endurance]
"""

import asyncio
import logging
from itertools import zip_longest
from pathlib import Path
from random import Random
from urllib.parse import quote

from bartizan import Detector, asgi, wsgi
from bench.gateways import as_asgi, as_wsgi, call_asgi, call_wsgi, nothing
from bench.loopback import as_sent, site
from bench.peers import ModSecurity
from bench.timing import cpu_seconds, print_table, run_sections
from bench.workloads import texts

VARIETY, TIMED, MILLION = 4000, 60_000, 1_000_000


def middleware(corpus: Path) -> None:
    logging.getLogger("bartizan").addHandler(logging.NullHandler())
    requests, modsecurity = texts(corpus, "blazehttp"), ModSecurity()
    scopes, environs = list(map(as_asgi, requests)), list(map(as_wsgi, requests))
    asgi_guard, wsgi_guard, sample = asgi.Guard(nothing), wsgi.Guard(lambda *_: []), requests[::8]
    seconds = {
        "`asgi.Guard`": cpu_seconds(lambda: asyncio.run(call_asgi(asgi_guard, scopes)), 5),
        "`wsgi.Guard`": cpu_seconds(lambda: call_wsgi(wsgi_guard, environs), 5),
    }
    costs = {name: total / len(requests) for name, total in seconds.items()}
    peer = cpu_seconds(lambda: [modsecurity.flags(text, "request") for text in sample], 1)
    costs["ModSecurity"] = peer = peer / len(sample)
    print_table(
        ("A benign request of blazehttp", "CPU time", "Times faster"),
        ((name, f"{cost * 1e6:,.0f} µs", f"{peer / cost:.0f}") for name, cost in costs.items()),
    )


def _requests(corpus: Path, attacks: int) -> list[str]:
    """Recorded GET requests with all their headers, and some with a payload added."""
    random, recorded = Random(0), texts(corpus, "blazehttp")
    usable = [text for text in recorded if text.startswith("GET") and text.find("\n") < 4000]
    payloads = random.sample(texts(corpus, "httpparams", benign=False), attacks)
    added = (f"&q={quote(payload)}" for payload in payloads)
    return [
        as_sent(*pair) for pair in zip_longest(random.sample(usable, VARIETY), added, fillvalue="")
    ]


def server(corpus: Path) -> None:
    requests, results = _requests(corpus, attacks=0), {}
    for name in ("ModSecurity", "--proxy", "--upstream", "nothing"):
        count = TIMED // 10 if name == "ModSecurity" else TIMED
        with site(name) as running:
            load = running.load(requests, count, connections=32)
        results[name] = count / load.cpu, load.p50, load.p99
    print_table(
        ("nginx with", "Requests a CPU second", "Times ModSecurity", "p50", "p99"),
        (
            (name, f"{rate:,.0f}", f"{rate / results['ModSecurity'][0]:.1f}", *delays)
            for name, (rate, *delays) in results.items()
        ),
    )


def endurance(corpus: Path) -> None:
    detector, rows = Detector(), []
    requests = [
        f"{request}X-Expected: {403 if detector.check_request(request).attack else 200}\r\n"
        for request in _requests(corpus, attacks=VARIETY // 50)
    ]
    for name in ("--proxy", "--upstream"):
        with site(name) as running:
            wrong, memory = 0, []
            for count in (MILLION // 10, MILLION - MILLION // 10):
                wrong += running.load(requests, count, connections=256).wrong
                memory.append(f"{running.megabytes()} MB")
        rows.append((name, wrong, *memory))
    header = "Errors or other verdicts", "Memory after a tenth", "At the end"
    print_table((f"{MILLION:,} requests on 256 connections", *header), rows)


if __name__ == "__main__":
    run_sections(middleware, server, endurance)
