"""Alerts as lines of JSON in the Elastic Common Schema."""

import ipaddress
import json
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from bartizan import __version__
from bartizan.alerts.flow import Deviation, Endpoint, FlowAlert, Reason
from bartizan.alerts.request import UNINSPECTED, Alert
from bartizan.alerts.verdict import Finding, Verdict

ECS_VERSION = "8.11.0"
ATTACK_NAMES = {
    "xss": "Cross-site scripting",
    "sqli": "SQL injection",
    "traversal": "Path traversal",
    "cmdi": "Command injection",
    UNINSPECTED: "Uninspected content",
}


def _present(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}


@lru_cache(maxsize=4096)
def _host(client: str) -> dict[str, str]:
    try:
        return {"address": client, "ip": str(ipaddress.ip_address(client.partition("%")[0]))}
    except ValueError:  # a host name, which `ip` must not hold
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


def _envelope(alert: Alert | FlowAlert, name: str, place: str, **event: Any) -> dict[str, Any]:
    return {
        "@timestamp": (alert.time or datetime.now(UTC)).isoformat(),
        "ecs": {"version": ECS_VERSION},
        "message": f"{name} in {place}",
        "event": {"kind": "alert", "category": ["intrusion_detection"], "type": ["info"]}
        | _present(risk_score=round(100 * alert.score, 2), **event),
        "rule": {"category": alert.attack, "name": name, "ruleset": "bartizan"},
        "observer": {"type": "ids", "product": "Bartizan", "version": __version__},
        "log": {"file": {"path": alert.file}},
    }


def _request_document(alert: Alert) -> dict[str, Any]:
    request = _present(method=alert.method, referrer=alert.referer)
    name = ATTACK_NAMES[alert.attack]
    place = alert.findings[0].field if alert.findings else "request"
    return _envelope(alert, name, place, original=alert.unparsed) | _present(
        source=_host(alert.client),
        url=_url(alert),
        http=_present(request=request, response=_present(status_code=alert.status)),
        user_agent=_present(original=alert.agent),
        bartizan={"line": alert.line}
        | verdict_document(alert)
        | _present(time_error=alert.time_error),
    )


def guard_document(alert: Alert, id: str, blocked: bool, fault: str) -> dict[str, Any]:
    """For a live request. `fault` says why it could not be inspected in full."""
    document = _request_document(alert)
    del document["log"], document["bartizan"]["line"]
    action, kind = ("blocked", "denied") if blocked else ("monitored", "allowed")
    document["event"] |= _present(id=id, action=action, type=[kind], reason=fault)
    return document


def _endpoint(endpoint: Endpoint) -> dict[str, Any]:
    return _host(endpoint.address or "") | _present(port=endpoint.port)


def _reason_document(reason: Reason) -> dict[str, Any]:
    expected = {"expected": reason.expected} if isinstance(reason, Deviation) else {}
    contribution = round(reason.contribution, 4)
    return {"field": reason.field, "value": reason.value, **expected, "contribution": contribution}


def _flow_document(alert: FlowAlert) -> dict[str, Any]:
    findings = list(map(_reason_document, alert.reasons))
    own = {"row": alert.row, "score": round(alert.score, 6), "findings": findings}
    return _envelope(alert, alert.attack, f"row {alert.row}") | _present(
        source=_endpoint(alert.source),
        destination=_endpoint(alert.destination),
        bartizan=own | _present(flow=alert.identifiers, time_error=alert.time_error),
    )


def alert_document(alert: Alert | FlowAlert) -> dict[str, Any]:
    return _request_document(alert) if isinstance(alert, Alert) else _flow_document(alert)


# ASCII only, since JSON often lands on a terminal and Unicode has control characters of its own.
_ENCODER = json.JSONEncoder(separators=(",", ":"), check_circular=False)


def to_line(document: dict[str, Any]) -> str:
    return _ENCODER.encode(document) + "\n"
