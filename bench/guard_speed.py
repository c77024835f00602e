"""The middleware and `serve`, beside ModSecurity with the Core Rule Set. All is on loopback.

Usage: python -m bench.guard_speed CORPUS_FOLDER [middleware] [server] [endurance]
"""

import asyncio
import io
import logging
import re
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from urllib.parse import quote, unquote

import psutil

from bartizan import Detector, asgi, wsgi
from bench.peers import ModSecurity, parse_request
from bench.timing import cpu_seconds, print_table, run_sections
from bench.workloads import texts
from tests.servers import ask, example, free_ports, nginx, python, running

SECONDS, VARIETY, MILLION = 8, 4000, 1_000_000
MODSECURITY = """
modsecurity on;
modsecurity_rules '
    SecRuleEngine On
    SecRequestBodyAccess On
    Include /etc/modsecurity/crs/crs-setup.conf
    Include /usr/share/modsecurity-crs/rules/*.conf
';
"""
# wrk sends the requests of a file in turn. The application echoes each one's X-Expected.
SCRIPT = """
local requests, place = {}, 0
function init(arguments)
    for request in io.open(arguments[1], "rb"):read("*a"):gmatch("(.-\\r\\n\\r\\n)") do
        requests[#requests + 1] = request
    end
end
function request()
    place = place % #requests + 1
    return requests[place]
end
"""
COUNTING = """
answered, wrong = 0, 0
local threads = {}
function setup(thread) threads[#threads + 1] = thread end
function response(status, headers)
    answered = answered + 1
    if tostring(status) ~= headers["X-Expected"] then wrong = wrong + 1 end
end
function done() print("answered", threads[1]:get("answered"), "wrong", threads[1]:get("wrong")) end
"""


def _as_asgi(text: str) -> tuple[dict[str, object], dict[str, object]]:
    request = parse_request(text, "request")
    path, _, query = request.target.encode().partition(b"?")
    headers = [(name.lower().encode(), value.encode()) for name, value in request.headers]
    scope = {"type": "http", "method": request.method, "raw_path": path, "query_string": query}
    return scope | {"headers": headers}, {"type": "http.request", "body": request.body.encode()}


def _as_wsgi(text: str) -> tuple[dict[str, str], bytes]:
    request = parse_request(text, "request")
    (path, _, query), body = request.target.partition("?"), request.body.encode()
    environ = {f"HTTP_{name.upper().replace('-', '_')}": value for name, value in request.headers}
    environ |= {
        "CONTENT_TYPE": environ.pop("HTTP_CONTENT_TYPE", ""),
        "CONTENT_LENGTH": str(len(body)),
    }
    return environ | {"PATH_INFO": unquote(path, "latin-1"), "QUERY_STRING": query}, body


def middleware(corpus: Path) -> None:
    logging.getLogger("bartizan").addHandler(logging.NullHandler())
    requests, modsecurity = texts(corpus, "blazehttp"), ModSecurity()
    scopes, environs = list(map(_as_asgi, requests)), list(map(_as_wsgi, requests))

    async def nothing(*_: object) -> None:
        pass

    async def through_asgi(app: asgi.App) -> None:
        for scope, message in scopes:

            async def receive(message: dict[str, object] = message) -> dict[str, object]:
                return message

            await app(scope, receive, nothing)

    def through_wsgi(app: wsgi.Guard) -> None:
        for environ, body in environs:
            app(environ | {"wsgi.input": io.BytesIO(body)}, lambda *_: None)

    asgi_guard, wsgi_guard, sample = asgi.Guard(nothing), wsgi.Guard(lambda *_: []), requests[::8]
    peer = cpu_seconds(lambda: [modsecurity.flags(text, "request") for text in sample], 1) / len(
        sample
    )
    costs = {
        "`asgi.Guard`": cpu_seconds(lambda: asyncio.run(through_asgi(asgi_guard)), 5)
        / len(requests),
        "`wsgi.Guard`": cpu_seconds(lambda: through_wsgi(wsgi_guard), 5) / len(requests),
        "ModSecurity": peer,
    }
    print_table(
        ("A benign request of blazehttp", "CPU time", "Times faster"),
        ((name, f"{cost * 1e6:,.0f} µs", f"{peer / cost:.0f}") for name, cost in costs.items()),
    )


def _requests(corpus: Path, attacks: int) -> list[str]:
    """Recorded GET requests with all their headers, and some with a payload added."""
    random, parsed = (
        Random(0),
        (parse_request(text, "request") for text in texts(corpus, "blazehttp")),
    )
    chosen = random.sample(
        [one for one in parsed if one.method == "GET" and len(one.target) < 4000], VARIETY
    )
    payloads = [*random.sample(texts(corpus, "httpparams", benign=False), attacks), *[""] * VARIETY]
    return [
        f"GET {quote(one.target, safe='%/?&=:,;+@[]')}"
        + f"{'&q=' * bool(payload)}{quote(payload)} HTTP/1.1\r\n"
        + "".join(
            f"{name}: {value}\r\n"
            for name, value in one.headers
            if not re.match("(?i)conn|content-l|upgr", name)
        )
        for one, payload in zip(chosen, payloads, strict=False)
    ]


@contextmanager
def _setup(name: str, folder: Path) -> Iterator[tuple[int, list[psutil.Process]]]:
    """Yield the front port, and every process behind it. The application is a second nginx."""
    front, guard, admin, application = free_ports(4)
    for part in ("front", "application"):
        (folder / part).mkdir(exist_ok=True)
    answer = (
        f"server {{ listen 127.0.0.1:{application}; keepalive_requests 1000000; return 200 ok; }}"
    )
    mode = (
        ("--proxy", "nginx")
        if name == "--proxy"
        else ("--upstream", f"http://127.0.0.1:{application}")
    )
    file = "nginx-auth-request.conf" if name == "--proxy" else "nginx-upstream.conf"
    http, main = (
        example(file, front, guard if name.startswith("--") else application, application),
        "",
    )
    http = http.replace(
        "location / {", "location / { add_header X-Expected $http_x_expected always;"
    )
    if name == "ModSecurity":
        http, main = (
            MODSECURITY + http,
            "load_module /usr/lib/nginx/modules/ngx_http_modsecurity_module.so;",
        )
    with ExitStack() as stack:
        started = [stack.enter_context(nginx(folder / "application", answer, application))]
        if name.startswith("--"):
            command = python(
                "bartizan", "serve", *mode, "--port", guard, "--admin-port", admin, "--workers", 1
            )
            started.append(stack.enter_context(running(command, admin, stdout=subprocess.DEVNULL)))
            ask(admin, "/healthz")
        started.append(
            stack.enter_context(
                nginx(folder / "front", http, front, main, stderr=subprocess.DEVNULL)
            )
        )
        parents = [psutil.Process(process.pid) for process in started]
        yield (
            front,
            [*parents, *(child for one in parents for child in one.children(recursive=True))],
        )


def _load(
    port: int, folder: Path, requests: list[str], connections: int, script: str = SCRIPT
) -> str:
    (folder / "script.lua").write_text(script)
    (folder / "requests").write_bytes("".join(f"{request}\r\n" for request in requests).encode())
    command = [
        "wrk",
        "-t1",
        f"-c{connections}",
        f"-d{SECONDS}s",
        "--latency",
        "--timeout",
        "30s",
        "-s",
        "script.lua",
    ]
    return subprocess.check_output(
        [*command, f"http://127.0.0.1:{port}", "requests"], cwd=folder, text=True
    )


def server(corpus: Path) -> None:
    requests, results = _requests(corpus, attacks=0), {}
    for name in ("ModSecurity", "--proxy", "--upstream", "nginx alone"):
        with TemporaryDirectory() as folder, _setup(name, Path(folder)) as (port, processes):
            before = sum(sum(process.cpu_times()[:2]) for process in processes)
            report = _load(port, Path(folder), requests, 32)
            used = sum(sum(process.cpu_times()[:2]) for process in processes) - before
        rate = int(re.search(r"(\d+) requests in", report)[1]) / used
        results[name] = (
            rate,
            *(re.search(rf"{share}%\s+(\S+)", report)[1] for share in (" 50", " 99")),
        )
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
        answered, wrong, memory = 0, 0, []
        with TemporaryDirectory() as folder, _setup(name, Path(folder)) as (port, processes):
            while answered < MILLION:
                report = _load(port, Path(folder), requests, 256, SCRIPT + COUNTING)
                counts = re.search(r"answered\s+(\d+)\s+wrong\s+(\d+)", report)
                faults = re.search(r"Socket errors: (.*)", report)
                answered += int(counts[1])
                wrong += int(counts[2]) + sum(
                    map(int, re.findall(r"\d+", faults[1] if faults else ""))
                )
                memory.append(sum(process.memory_info().rss for process in processes) >> 20)
        rows.append((f"`{name}`", f"{answered:,}", wrong, f"{memory[0]} MB", f"{memory[-1]} MB"))
    print_table(
        (
            "256 connections",
            "Requests",
            "Errors or other verdicts",
            f"Memory after {SECONDS} s",
            "At the end",
        ),
        rows,
    )


if __name__ == "__main__":
    run_sections(middleware, server, endurance)
