"""Find which of a log's alerts are false alarms from a site's ordinary visitors.

The model cannot settle that, since these are the alerts that it may have got wrong. So this goes by
behaviour: what else the client did, how the site answered, and how many others did the same.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from bartizan.alerts.request import path_of
from bartizan.alerts.verdict import Finding
from bartizan.errors import InputError
from bartizan.native.records import Array
from bartizan.web.detector import Detector
from bartizan.web.detector.inspector import Inspector
from bartizan.web.logs.batches import Batch
from bartizan.web.logs.files import LogFile
from bartizan.web.logs.parse.line import Outcome, Role
from bartizan.web.payload.inputs import FieldText
from bartizan.web.policy.proxies import TrustedProxies
from bartizan.web.scan.scanner import ask_for_findings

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
    path: str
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

    requests: int = 0
    alerts: int = 0
    ordinary: Counter[str] = field(default_factory=Counter)  # by client: served and not flagged
    flagged: list[FlaggedField] = field(default_factory=list)

    def recurring(self) -> list[FlaggedField]:
        """The flagged fields of regular clients, where enough such clients raise the same alert."""
        by_client = defaultdict(list)
        for one in self.flagged:
            if one.client:
                by_client[one.client].append(one)
        regular = (own for own in by_client.values() if self._is_regular(own))
        return _from_many_clients([one for own in regular for one in own])

    def false_alarms(self) -> list[FlaggedField]:
        """The recurring fields with mild scores, which are safe to teach as harmless.

        Left out are clients that also sent a certain attack, and fields in which many clients send
        real code.
        """
        suspects = {one.client for one in self.flagged if one.score >= CERTAIN}
        recurring = self.recurring()
        code = _from_many_clients([one for one in recurring if one.score >= LIKELY])
        with_code = {one.group for one in code}
        mild = (one for one in recurring if one.score < LIKELY and one.group not in with_code)
        return _from_many_clients([one for one in mild if one.client not in suspects])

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

    def _is_regular(self, own: list[FlaggedField]) -> bool:
        """Whether the client that sent all of `own` behaves like an ordinary visitor."""
        enough = max(_MIN_ORDINARY, _ORDINARY_PER_ALERT * len(own))
        groups = {one.group for one in own}
        served = all(one.served for one in own)
        return served and self.ordinary[own[0].client] >= enough and len(groups) <= _MAX_GROUPS


def _from_many_clients(flagged: list[FlaggedField]) -> list[FlaggedField]:
    clients = Counter(group for group, _ in {(one.group, one.client) for one in flagged})
    return [one for one in flagged if clients[one.group] >= MIN_CLIENTS]


def _flagged_fields(
    detector: Detector, inspector: Inspector, batch: Batch, rows: Array
) -> Iterator[FlaggedField]:
    lines = batch.inputs["owner"][rows]
    columns = (
        rows,
        batch.clients(lines, TrustedProxies()),
        batch.texts(lines, Role.TARGET),
        batch.lines["status"][lines],
    )
    for row, client, target, status in zip(*(one.tolist() for one in columns), strict=True):
        ask_for_findings(item := batch.inputs[row : row + 1])
        findings = inspector.inspect(batch.data, item).findings()
        path = detector.secrets.mask(path_of(target))
        texts = tuple(map(inspector.text_of, inspector.flagged_fields()))
        for finding in findings:
            yield FlaggedField(client, 200 <= status < 400, path, finding, texts)


def survey(detector: Detector, logs: Iterable[LogFile]) -> LogSurvey:
    """Scan the logs, and collect what tuning needs to know of them."""
    result = LogSurvey()
    batches = (batch for log in logs for chunk in log.chunks() for batch in chunk.batches())
    with detector.inspector() as inspector:
        for batch in batches:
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
            result.flagged += _flagged_fields(detector, inspector, batch, flagged)
            if len(result.flagged) > _MAX_FLAGGED:
                raise InputError(f"over {_MAX_FLAGGED:,} alerts: tune on a shorter log")
    if not result.ordinary.keys() - {""}:
        raise InputError("tuning needs an access log with each request's client and status")
    return result
