"""nginx in front of a guard or with ModSecurity, and wrk to load it. All is on loopback."""

import re
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

import psutil

from bench.peers import parse_request
from testbed.servers import ask, example, free_ports, nginx, python, running

_MODULE = "load_module /usr/lib/nginx/modules/ngx_http_modsecurity_module.so;"
_MODSECURITY = """
modsecurity on;
modsecurity_rules '
    SecRuleEngine On
    SecRequestBodyAccess On
    Include /etc/modsecurity/crs/crs-setup.conf
    Include /usr/share/modsecurity-crs/rules/*.conf
';
"""
_ECHO = "location / { add_header X-Expected $http_x_expected always;"
# It sends the requests of a file in turn, and stops at a given number of answers.
_SCRIPT = """
local requests, place, goal, threads = {}, 0, 0, {}
answered, wrong = 0, 0
function setup(thread) threads[1] = thread end
function init(arguments)
    for request in io.open("requests", "rb"):read("*a"):gmatch("(.-\\r\\n\\r\\n)") do
        requests[#requests + 1] = request
    end
    goal = tonumber(arguments[1])
end
function request()
    place = place % #requests + 1
    return requests[place]
end
function response(status, headers)
    answered = answered + 1
    if tostring(status) ~= (headers["X-Expected"] or "200") then wrong = wrong + 1 end
    if answered == goal then
        print("reached")
        io.flush()
        wrk.thread:stop()
    end
end
function done() print("wrong", threads[1]:get("wrong")) end
"""


def as_sent(text: str, more_query: str = "") -> str:
    """A recorded GET request that can go over a kept connection, without its closing blank line."""
    request = parse_request(text, "request")
    target = quote(request.target, safe="%/?&=:,;+@[]") + more_query
    kept = (one for one in request.headers if not re.match("(?i)conn|content-l|upgr", one[0]))
    return f"GET {target} HTTP/1.1\r\n" + "".join(f"{name}: {value}\r\n" for name, value in kept)


@dataclass(frozen=True)
class Load:
    """What one run of wrk measured."""

    cpu: float  # of every process but wrk
    wrong: int  # socket errors, and answers other than the X-Expected of their requests, or 200
    p50: str
    p99: str


@dataclass(frozen=True)
class Site:
    """A running nginx, with whatever guards it, to send load to."""

    folder: Path
    port: int
    processes: list[psutil.Process]

    def cpu(self) -> float:
        return sum(sum(process.cpu_times()[:2]) for process in self.processes)

    def megabytes(self) -> int:
        return sum(process.memory_info().rss for process in self.processes) >> 20

    def load(self, requests: Sequence[str], count: int, connections: int) -> Load:
        (self.folder / "script.lua").write_text(_SCRIPT)
        (self.folder / "requests").write_bytes("".join(f"{one}\r\n" for one in requests).encode())
        options = f"-t1 -c{connections} -d1h --latency --timeout 30s -s script.lua".split()
        command, before = ["wrk", *options, f"http://127.0.0.1:{self.port}", str(count)], self.cpu()
        with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, text=True) as wrk:
            next(line for line in wrk.stdout if line == "reached\n")
            used = self.cpu() - before
            wrk.send_signal(subprocess.signal.SIGINT)
            report = wrk.stdout.read()
        faults = " ".join(re.findall(r"(?:Socket errors:|wrong)(.*)", report))
        delays = (re.search(rf" {share}%\s+(\S+)", report)[1] for share in (50, 99))
        return Load(used, sum(map(int, re.findall(r"\d+", faults))), *delays)


@contextmanager
def site(name: str) -> Iterator[Site]:
    """Start nginx with `--proxy`, `--upstream`, `ModSecurity` or no guard, before a second
    nginx."""
    front, guard, admin, application = free_ports(4)
    answer = f"server {{ listen 127.0.0.1:{application}; keepalive_requests 9999999; return 200; }}"
    value = {"--proxy": "nginx", "--upstream": f"http://127.0.0.1:{application}"}.get(name)
    file = "nginx-auth-request.conf" if name == "--proxy" else "nginx-upstream.conf"
    http = example(file, front, guard if value else application, application)
    rules, main = (_MODSECURITY, _MODULE) if name == "ModSecurity" else ("", "")
    with ExitStack() as stack:
        folder, behind = (Path(stack.enter_context(TemporaryDirectory())) for _ in range(2))
        started = [stack.enter_context(nginx(behind, answer, application))]
        if value:
            ports = ("--port", guard, "--admin-port", admin, "--workers", 1)
            command = python("bartizan", "serve", name, value, *ports)
            quiet = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
            started.append(stack.enter_context(running(command, admin, **quiet)))
            ask(admin, "/healthz")
        http = rules + http.replace("location / {", _ECHO)
        started.append(
            stack.enter_context(nginx(folder, http, front, main, stderr=subprocess.DEVNULL))
        )
        parents = [psutil.Process(process.pid) for process in started]
        children = [child for one in parents for child in one.children(recursive=True)]
        yield Site(folder, front, parents + children)
