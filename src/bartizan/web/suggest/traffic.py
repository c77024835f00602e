"""Read flagged requests from the guards' alerts, from `scan --json`, or from access logs."""

import json
from collections import Counter
from collections.abc import Generator, Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import chain

import msgspec

from bartizan.alerts.attacker import Attacker
from bartizan.alerts.request import Alert, domain_of
from bartizan.alerts.verdict import Finding
from bartizan.errors import InputError
from bartizan.web.attackers.assessment import assess
from bartizan.web.attackers.history import History
from bartizan.web.logs.alert_lines import ALERT_LINE
from bartizan.web.logs.batches import MAX_LINE
from bartizan.web.logs.files import LogFile
from bartizan.web.scan.results import Coverage, ScanResult
from bartizan.web.scan.scanner import Scanner

MAX_ALERTS = 1_000_000


class _Part(msgspec.Struct):
    """The keys that are needed from any of a document's small objects."""

    category: str = ""
    address: str = ""
    original: str = ""
    domain: str = ""
    method: str = ""
    status_code: int | None = None
    findings: tuple[Finding, ...] = ()


class _Http(msgspec.Struct):
    request: _Part = msgspec.field(default_factory=_Part)
    response: _Part = msgspec.field(default_factory=_Part)


class _Document(msgspec.Struct):
    time: datetime = msgspec.field(name="@timestamp")
    rule: _Part
    url: _Part = msgspec.field(default_factory=_Part)
    source: _Part = msgspec.field(default_factory=_Part)
    user_agent: _Part = msgspec.field(default_factory=_Part)
    bartizan: _Part = msgspec.field(default_factory=_Part)
    http: _Http = msgspec.field(default_factory=_Http)


def _read_alert(line: bytes) -> Alert:
    stated, _ = json.JSONDecoder().raw_decode(line.decode("utf-8", "replace"))
    document = msgspec.convert(stated, _Document)
    # An `Alert` keeps its host in its target, as a proxy's log does.
    origin, target = f"http://{document.url.domain}", document.url.original
    has_host = target.startswith("/") and domain_of(origin)
    return Alert(
        attack=document.rule.category,
        score=max((one.score for one in document.bartizan.findings), default=0),
        complete=True,
        findings=document.bartizan.findings,
        time=document.time.astimezone(UTC),
        client=document.source.address,
        method=document.http.request.method,
        target=origin + target if has_host else target,
        referer="",
        agent=document.user_agent.original,
        status=document.http.response.status_code,
    )


@dataclass
class Traffic:
    """The alerts of some period, and what access logs show of their clients."""

    scanner: Scanner
    alerts: list[Alert] = field(default_factory=list)
    damaged: Counter[str] = field(default_factory=Counter)  # unreadable alerts, by file
    history: History = field(default_factory=History)

    def add(self, alerts: Iterable[Alert]) -> None:
        self.alerts += alerts
        if len(self.alerts) > MAX_ALERTS:
            raise InputError(f"over {MAX_ALERTS:,} alerts: give those of a shorter period")

    def add_scanned(self, result: ScanResult) -> None:
        self.add(result.alerts)
        for visits in result.visits:
            self.history.add(visits)

    def attackers(self) -> list[Attacker]:
        policy, detector = self.scanner.policy, self.scanner.detector
        return assess(self.history, policy.proxies, detector.secrets).attackers

    def read(self, log: LogFile) -> None:
        """Take a file's alerts or, if it has none, scan it as an access log."""
        sifted, coverage = _SiftedLog(**vars(log), traffic=self), Coverage()
        results = [self.scanner.scan(log.name, one).append_to(coverage) for one in sifted.chunks()]
        if sifted.has_alerts:  # its other lines would tell of the same requests again
            return
        if coverage.unparsed.count and not coverage.parsed and not log.is_optional:
            raise InputError(
                f"{log.name} holds no alerts, and is no access log of a known format. "
                "If it is one, describe it with --format"
            )
        for result in results:
            self.add_scanned(result)


@dataclass(kw_only=True)
class _SiftedLog(LogFile):
    """A file that hands its alerts over as it is read, since a pipe can be read only once.

    As a log, it ends where its first alert is found.
    """

    traffic: Traffic
    has_alerts: bool = False

    def blocks(self) -> Generator[bytes, None, None]:
        rest = b""
        for block in chain(super().blocks(), [b"\n"]):
            lines, _, rest = (rest[:MAX_LINE] + block).rpartition(b"\n")
            for line in ALERT_LINE.findall(lines):
                self.has_alerts = True
                try:
                    alert = _read_alert(line)
                except (ValueError, OverflowError, RecursionError):
                    self.traffic.damaged[self.name] += 1
                else:
                    self.traffic.add([alert])
            yield b"" if self.has_alerts else block
