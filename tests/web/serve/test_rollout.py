"""From monitoring to blocking behind real nginx, in the steps that docs/guarding.md gives."""

import json
import signal
import time
import tomllib
from contextlib import ExitStack
from pathlib import Path
from subprocess import DEVNULL, Popen
from typing import NamedTuple

import pytest

from testbed.servers import ask, example, free_ports, nginx, python, running, wait_for
from tests.programs import require_program
from tests.web.serve.forum_traffic import Day
from tests.web.serve.running import serving

POLICY = """\
mode = "monitor"
trusted_proxies = ["127.0.0.1"]
ban_list = "bans.txt"
"""
# nginx takes each request's client from its header, so one machine can stand for many.
MANY_CLIENTS = """
set_real_ip_from 127.0.0.1;
real_ip_header X-Forwarded-For;
"""
SECONDS_TO_BAN = 5


class Site(NamedTuple):
    """nginx, `serve` and the forum, and the `scan` that keeps the ban list."""

    folder: Path
    port: int
    guard: Popen

    def status(self, request):
        return ask(self.port, *request).status

    def alerts(self):
        whole_lines = (self.folder / "alerts.jsonl").read_text().split("\n")[:-1]
        return list(map(json.loads, whole_lines))

    def banned(self):
        return set((self.folder / "bans.txt").read_text().split())


@pytest.fixture
def site(bartizan, tmp_path):
    require_program("nginx")
    front, forum = free_ports(2)
    policy, log, bans = (tmp_path / name for name in ("policy.toml", "access.log", "bans.txt"))
    policy.write_text(POLICY)
    log.touch()
    bans.touch()
    gunicorn = python("gunicorn", "--no-control-socket", "--bind", f"127.0.0.1:{forum}")
    scan = python("bartizan", "scan", log, "--follow", "--attackers", bans)
    with ExitStack() as stack:
        stack.enter_context(running(scan, stdout=DEVNULL))
        stack.enter_context(running([*gunicorn, "tests.web.serve.forum:app"], forum))
        alerts = stack.enter_context((tmp_path / "alerts.jsonl").open("w"))
        port, _, guard = stack.enter_context(
            serving("--upstream", f"http://127.0.0.1:{forum}", config=policy, stdout=alerts)
        )
        http = example("nginx-upstream.conf", front, port, forum)
        http = http.replace("location / {", f"{MANY_CLIENTS} access_log {log}; location / {{")
        stack.enter_context(nginx(tmp_path, http, front))
        yield Site(tmp_path, front, guard)


def sender(request):
    return request.headers["X-Forwarded-For"]


def monitor(site, day):
    """Send a day of mixed traffic. Return the alerts that ordinary requests raised."""
    ordinary, last = day.ordinary(), day.attacks()[0]
    for request in [*day.shuffled(ordinary + day.attacks() + day.persistent_attacks()), last]:
        assert site.status(request) in (200, 201, 202, 302, 401), request
    # Alerts are written in the background, in their order.
    wait_for(lambda: any(alert["source"]["ip"] == sender(last) for alert in site.alerts()), 20)
    visitors = set(map(sender, ordinary))
    return [alert for alert in site.alerts() if alert["source"]["ip"] in visitors]


def start_blocking(site, day):
    policy = site.folder / "policy.toml"
    policy.write_text(policy.read_text().replace('mode = "monitor"', 'mode = "block"', 1))
    site.guard.send_signal(signal.SIGHUP)
    attack = day.attacks()[0]
    wait_for(lambda: site.status(attack) == 403, 20)


def guess_until_refused(site, guesser):
    """Return the seconds from the first guess to the first refusal."""
    start = time.monotonic()
    assert site.status(guesser.log_in("admin", "letmein")) == 401
    wait_for(lambda: site.status(guesser.log_in("admin", f"pass{time.time_ns()}")) == 403, 20)
    return time.monotonic() - start


def test_an_operator_goes_from_monitoring_to_blocking(bartizan, site):
    first, second, policy = Day(0), Day(1), site.folder / "policy.toml"
    false_alarms = monitor(site, first)
    assert len(false_alarms) >= 50

    suggested = bartizan("policy", "suggest", site.folder / "alerts.jsonl", "--config", policy)
    assert suggested.returncode == 0, suggested.stderr
    excused = {exclusion["field"] for exclusion in tomllib.loads(suggested.stdout)["exclude"]}
    assert excused == {"body.markdown", "body.html"}
    policy.write_text(POLICY + suggested.stdout)
    assert bartizan("policy", "check", policy).returncode == 0
    start_blocking(site, first)

    ordinary, attacks = second.ordinary(), second.attacks()
    for request in second.shuffled(ordinary + attacks):
        status = site.status(request)
        assert status == 403 if request in attacks else status < 400, (request, suggested.stdout)

    wait_for(site.banned)  # so `scan` has started, and its start is not timed
    guesser = second.new_client()
    assert guess_until_refused(site, guesser) < SECONDS_TO_BAN
    assert site.status(guesser.get("/")) == 403
    banned = site.banned()
    assert guesser.address in banned
    assert banned.isdisjoint(map(sender, ordinary))
    assert banned.isdisjoint(alert["source"]["ip"] for alert in false_alarms)
    assert site.status(ordinary[0]) < 400
