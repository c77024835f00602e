"""Find which of a log's alerts are false alarms from a site's ordinary visitors.

The model cannot settle that, since these are the alerts that it may have got wrong. So this goes by
behaviour: what else the client did, how the site answered, and how many others did the same.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from bartizan.alerts.verdict import Finding
from bartizan.errors import InputError
from bartizan.native.records import Array
from bartizan.web.detector import Detector
from bartizan.web.detector.inspector import Inspector
from bartizan.web.logs.batches import Batch
from bartizan.web.logs.files import LogFile
from bartizan.web.logs.parse.line import Outcome
from bartizan.web.payload.inputs import FieldText
from bartizan.web.policy.proxies import TrustedProxies
from bartizan.web.scan.scanner import Scanner, ask_for_findings
from bartizan.web.suggest.traffic import Traffic

MIN_CLIENTS = 5  # regular clients that must raise the same class of alert in a field
CERTAIN = 0.99  # from this score on, a text casts doubt on its client
# From this score on, a text really is code. To accept it would be to accept it in every field.
LIKELY = 0.8
_MIN_ORDINARY = 5  # requests that make a client regular
_ORDINARY_PER_ALERT = 2
_MAX_GROUPS = 2  # fields and classes in which one regular client raises alerts
_MAX_FLAGGED = 200_000


@dataclass(frozen=True)
class FlaggedField:
    """A finding in a log, with who sent it and how the site answered. `texts` are not masked."""

    client: str
    served: bool  # the answer was 2xx or 3xx
    finding: Finding
    texts: tuple[FieldText, ...]  # all that was flagged in the same part of the line

    @property
    def group(self) -> tuple[str, str]:
        """The field's name and the attack class. Alerts that share both count as the same."""
        return self.finding.field, self.finding.attack

    @property
    def score(self) -> float:
        return self.finding.score


@dataclass
class LogSurvey:
    """What the logs hold: every flagged field, and each client's count of ordinary requests."""

    traffic: Traffic  # which exclusions are suggested from
    requests: int = 0
    alerts: int = 0
    ordinary: Counter[str] = field(default_factory=Counter)  # by client: served and not flagged
    flagged: list[FlaggedField] = field(default_factory=list)

    def false_alarms(self) -> list[FlaggedField]:
        """The fields that are safe to teach as harmless."""
        return [one for one, doubt in zip(self.flagged, self.doubts, strict=True) if not doubt]

    @cached_property
    def doubts(self) -> list[str]:
        """For each flagged field, why it is not taught as harmless, or an empty string."""
        by_client = defaultdict(list)
        for one in self.flagged:
            by_client[one.client].append(one)
        irregular = {client: self._irregularity(own) for client, own in by_client.items()}
        suspects = {one.client for one in self.flagged if one.score >= CERTAIN}
        regular = [one for one in self.flagged if not irregular[one.client]]
        with_code = _common_groups(one for one in regular if one.score >= LIKELY)

        def doubt(one: FlaggedField) -> str:
            if one.score >= LIKELY:
                return f"scored {LIKELY} or more, so it is code and would pass in every field"
            if one.client in suspects:
                return "its client also sent a certain attack"
            if one.group in with_code:
                return "many clients send real code in the same field"
            return irregular[one.client]

        common = _common_groups(one for one in regular if not doubt(one))
        too_few = f"under {MIN_CLIENTS} regular clients raised the same alert"
        return [doubt(one) or too_few * (one.group not in common) for one in self.flagged]

    def attacks(self) -> list[FlaggedField]:
        """The fields that must stay flagged.

        These are all but the false alarms, and the mild alerts that occasional visitors raise in
        the same groups.
        """
        suspects = {one.client for one in self.flagged if one.score >= CERTAIN or not one.served}
        groups = {one.group for one in self.false_alarms()}
        return [
            one
            for one in self.flagged
            if one.client in suspects or one.group not in groups or one.score >= LIKELY
        ]

    def _irregularity(self, own: list[FlaggedField]) -> str:
        """How the client that sent all of `own` differs from a regular visitor, if it does."""
        ordinary = self.ordinary[own[0].client]
        if not own[0].client:
            return "its line names no client"
        if not all(one.served for one in own):
            return "the site answered one of its client's alerts with an error"
        if len({one.group for one in own}) > _MAX_GROUPS:
            return f"its client raised alerts in over {_MAX_GROUPS} fields"
        if ordinary < _MIN_ORDINARY:
            return f"its client made under {_MIN_ORDINARY} ordinary requests, too few to judge by"
        if ordinary < _ORDINARY_PER_ALERT * len(own):
            return f"its client made under {_ORDINARY_PER_ALERT} ordinary requests for each alert"
        return ""


def _common_groups(flagged: Iterable[FlaggedField]) -> set[tuple[str, str]]:
    clients = Counter(group for group, _ in {(one.group, one.client) for one in flagged})
    return {group for group, count in clients.items() if count >= MIN_CLIENTS}


def _flagged_fields(inspector: Inspector, batch: Batch, rows: Array) -> Iterator[FlaggedField]:
    lines = batch.inputs["owner"][rows]
    columns = (rows, batch.clients(lines, TrustedProxies()), batch.lines["status"][lines])
    for row, client, status in zip(*(one.tolist() for one in columns), strict=True):
        ask_for_findings(item := batch.inputs[row : row + 1])
        findings = inspector.inspect(batch.data, item).findings()
        texts = tuple(map(inspector.text_of, inspector.flagged_fields()))
        for finding in findings:
            yield FlaggedField(client, 200 <= status < 400, finding, texts)


def survey(detector: Detector, logs: Iterable[LogFile]) -> LogSurvey:
    """Scan the logs, and collect what tuning needs to know of them."""
    result = LogSurvey(traffic := Traffic(Scanner(detector)))

    def batches() -> Iterator[Batch]:
        for log in logs:
            for chunk in log.chunks():
                traffic.add_scanned(traffic.scanner.scan(log.name, chunk))
                yield from chunk.batches()

    with detector.inspector() as inspector:
        for batch in batches():
            inspector.inspect(batch.data, batch.inputs)
            is_request, statuses = batch.lines["outcome"] == Outcome.REQUEST, batch.lines["status"]
            is_flagged = batch.inputs["logit"] >= detector.logit_threshold
            flagged = np.flatnonzero(is_flagged & is_request[batch.inputs["owner"]])
            alerted = np.unique(batch.inputs["owner"][flagged])
            served = np.flatnonzero((statuses >= 200) & (statuses < 400))
            result.requests += int(is_request.sum())
            result.alerts += len(alerted)
            ordinary = batch.clients(np.setdiff1d(served, alerted), TrustedProxies())
            result.ordinary.update(ordinary.tolist())
            result.flagged += _flagged_fields(inspector, batch, flagged)
            if len(result.flagged) > _MAX_FLAGGED:
                raise InputError(f"over {_MAX_FLAGGED:,} alerts: tune on a shorter log")
    if not result.ordinary.keys() - {""}:
        raise InputError("tuning needs an access log with each request's client and status")
    return result
