"""Alerts as lines of JSON in the Elastic Common Schema."""

import ipaddress
import json
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from bartizan import __version__
from bartizan.alerts.record import Alert
from bartizan.payload.verdict import Finding, Verdict

ECS_VERSION = "8.11.0"
ATTACK_NAMES = {
    "xss": "Cross-site scripting",
    "sqli": "SQL injection",
    "traversal": "Path traversal",
    "cmdi": "Command injection",
}


def _present(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}


@lru_cache(maxsize=4096)
def _source(client: str) -> dict[str, str]:
    try:
        return {"address": client, "ip": str(ipaddress.ip_address(client.partition("%")[0]))}
    except ValueError:  # a host name, which `source.ip` must not hold
        return _present(address=client)


def _url(alert: Alert) -> dict[str, str]:
    query = alert.target.partition("?")[2]
    return _present(original=alert.target, domain=alert.domain, path=alert.path, query=query)


def _finding_document(finding: Finding) -> dict[str, Any]:
    document = {
        "field": finding.field,
        "attack": finding.attack,
        "score": round(finding.score, 6),
        "length": finding.length,
    }
    return document | _present(evidence=finding.evidence, highlight=finding.highlight)


def verdict_document(verdict: Verdict | Alert) -> dict[str, Any]:
    findings = list(map(_finding_document, verdict.findings))
    return {"score": round(verdict.score, 6), "complete": verdict.complete, "findings": findings}


def alert_document(alert: Alert) -> dict[str, Any]:
    name = ATTACK_NAMES[alert.attack]
    request = _present(method=alert.method, referrer=alert.referer)
    event = {"kind": "alert", "category": ["intrusion_detection"], "type": ["info"]}
    return {
        "@timestamp": (alert.time or datetime.now(UTC)).isoformat(),
        "ecs": {"version": ECS_VERSION},
        "message": f"{name} in {alert.findings[0].field}",
        "event": event | _present(risk_score=round(100 * alert.score, 2), original=alert.unparsed),
        "rule": {"category": alert.attack, "name": name, "ruleset": "bartizan"},
        "observer": {"type": "ids", "product": "Bartizan", "version": __version__},
        "log": {"file": {"path": alert.file}},
        **_present(
            source=_source(alert.client),
            url=_url(alert),
            http=_present(request=request, response=_present(status_code=alert.status)),
            user_agent=_present(original=alert.agent),
        ),
        "bartizan": {"line": alert.line} | verdict_document(alert),
    }


# ASCII only, since JSON often lands on a terminal and Unicode has control characters of its own.
_ENCODER = json.JSONEncoder(separators=(",", ":"), check_circular=False)


def to_line(document: dict[str, Any]) -> str:
    return _ENCODER.encode(document) + "\n"
