"""The decision on one request, and its alert."""

import logging
import secrets
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from http import HTTPStatus
from typing import Literal, NamedTuple

import numpy as np

from bartizan.alerts import ecs
from bartizan.alerts.request import UNINSPECTED, Alert, masked
from bartizan.alerts.verdict import Verdict
from bartizan.web.detector.inspector import Inspector
from bartizan.web.detector.model import Model
from bartizan.web.detector.report import to_score
from bartizan.web.guard.background_log import STDERR, BackgroundHandler
from bartizan.web.guard.body import Body
from bartizan.web.guard.interpretations import TOO_LONG, Interpretation, interpretations
from bartizan.web.guard.request import Request, UninspectableError
from bartizan.web.payload.fields import Kind
from bartizan.web.payload.inputs import Root
from bartizan.web.policy.exclusions import Exclusion, unexcused
from bartizan.web.policy.policy import Policy

_LOG = logging.getLogger("bartizan.guard")
# For a program that has set up no logging. Python's own last resort would wait for its reader.
_UNCONFIGURED_LOG = logging.Logger(_LOG.name)
_UNCONFIGURED_LOG.addHandler(BackgroundHandler(STDERR))
_MAX_QUOTED = 8192
_REQUEST, _ROOTS = Kind.REQUEST.value, (Root.BODY.value, Root.UNNAMED.value)


def _logger() -> logging.Logger:
    is_configured = _LOG.hasHandlers() or not _LOG.isEnabledFor(logging.WARNING)
    return _LOG if is_configured else _UNCONFIGURED_LOG


class Decision(NamedTuple):
    """What a guard does with one request."""

    outcome: Literal["passed", "excluded", "monitored", "blocked"]
    attack: str = ""
    status: int = 200  # what a blocked request is answered with
    alert_id: str = ""

    def reply(self) -> tuple[list[tuple[str, str]], bytes]:
        """The headers and body of a refusal. They tell nothing but the alert's id."""
        body = f"{self.alert_id}\n".encode()
        headers = {
            "content-type": "text/plain",
            "content-length": str(len(body)),
            "cache-control": "no-store",
            "x-bartizan-alert": self.alert_id,
        }
        if self.status == HTTPStatus.REQUEST_TIMEOUT:
            headers["connection"] = "close"
        if self.status == HTTPStatus.SERVICE_UNAVAILABLE:
            headers["retry-after"] = "5"
        return list(headers.items()), body


PASSED, EXCLUDED = Decision("passed"), Decision("excluded")


class Firewall:
    """Decides on requests by a policy, and logs the alerts. Threads may share one."""

    def __init__(self, policy: Policy, model: Model | None = None) -> None:
        self.policy = policy
        self._detector = policy.open_detector(model)
        self._detector.check_value("")
        self._detector.secrets.mask("%41")

    @property
    def model(self) -> Model:
        return self._detector.model

    def skips(self, request: Request) -> bool:
        """Whether an exclusion covers all of the request, so that its body need not be held."""
        return any(exclusion.is_total for exclusion in self._exclusions(request))

    def decide(self, request: Request, body: Body) -> Decision:
        fault = request.fault
        flagged: list[Verdict] = []
        try:
            self._inspect(request, body, flagged)
        except UninspectableError as unreadable:
            fault = unreadable.with_traceback(None)  # or a cycle would keep the body alive
        except Exception as error:
            return self.fail(request, error)
        if not flagged and not fault:
            return PASSED
        found = flagged[0] if flagged else Verdict(None, 0, False)
        return self._alert(request, replace(found, complete=fault is None), fault)

    def fail(self, request: Request, error: Exception, is_lost: bool = False) -> Decision:
        """If part of the body `is_lost`, the request is refused even when monitoring."""
        _logger().error("inspection failed", exc_info=error)
        fault = UninspectableError(500, "an internal error")
        return self._alert(request, Verdict(None, 0, False), fault, is_lost)

    def _exclusions(self, request: Request) -> Sequence[Exclusion]:
        if not self.policy.exclude:
            return ()
        return self.policy.exclusions(request.sure_method, request.path)

    def _inspect(self, request: Request, body: Body, flagged: list[Verdict]) -> None:
        """Findings go into `flagged` as they come, since a fault may end the reading."""
        policy, fault = self.policy, None
        with self._detector.inspector() as inspector:
            for interpretation in interpretations(request, body, policy):
                data, kind = interpretation.data, interpretation.kind
                root = _ROOTS[kind == _REQUEST]
                logit, complete = inspector.inspect_one(
                    data, kind, root, not interpretation.has_names
                )
                values, depth = inspector.last_extent()
                is_binary = interpretation.must_be_binary and inspector.last_body_was_binary()
                is_within = complete and values <= policy.max_fields and depth <= policy.max_depth
                if logit >= self._detector.logit_threshold and not flagged:
                    verdict = self._explain(inspector, request, interpretation, is_within)
                    if verdict.attack:
                        flagged.append(verdict)
                if not is_within:
                    fault = UninspectableError(
                        413, "the request has too many fields, or is too deep"
                    )
                elif interpretation.must_be_binary and not is_binary:
                    fault = UninspectableError(413, TOO_LONG)
        if fault:
            raise fault

    def _explain(
        self,
        inspector: Inspector,
        request: Request,
        interpretation: Interpretation,
        is_within: bool,
    ) -> Verdict:
        exclusions = self._exclusions(request) if is_within else ()
        if not interpretation.may_be_excused:
            exclusions = [one for one in exclusions if not (one.field or "").startswith("body")]
        data, item = np.frombuffer(interpretation.data, np.uint8), inspector.single
        report = unexcused(inspector, data, item, exclusions) if exclusions else None
        findings = (report or inspector.last_report()).findings()
        attack = inspector.last_attack() if findings else None
        return Verdict(attack, to_score(item["logit"].item()), is_within, findings)

    def _alert(
        self,
        request: Request,
        verdict: Verdict,
        fault: UninspectableError | None,
        is_lost: bool = False,
    ) -> Decision:
        target, referer, agent = (
            text[:_MAX_QUOTED].decode("utf-8", "replace")
            for text in (request.target, request.header(b"referer"), request.header(b"user-agent"))
        )
        forwarded_for = request.header(b"x-forwarded-for").decode("latin-1")
        alert = Alert(
            attack=verdict.attack or UNINSPECTED,
            score=verdict.score,
            complete=verdict.complete,
            findings=verdict.findings,
            time=datetime.now(UTC),
            client=self.policy.proxies.client_of(request.peer, forwarded_for),
            method=request.method[:32],
            target=target,
            referer=referer,
            agent=agent,
        )
        alert = masked(alert, self._detector.secrets.mask)
        alert_id, blocks = secrets.token_hex(8), is_lost or self.policy.mode == "block"
        document = ecs.guard_document(alert, alert_id, blocks, str(fault or ""))
        _logger().warning("%s", ecs.to_line(document).rstrip(), extra={"alert": document})
        outcome: Literal["blocked", "monitored"] = "blocked" if blocks else "monitored"
        return Decision(outcome, alert.attack, fault.status if fault else 403, alert_id)
