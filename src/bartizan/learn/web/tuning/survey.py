"""Which of a log's alerts come from a site's ordinary visitors.

The model cannot settle that, since these are the alerts that it may have got wrong. So this goes
by conduct: what else the client did, how the site answered, and how many others did the same.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from bartizan.alerts.request import path_of
from bartizan.errors import InputError
from bartizan.native.records import Array
from bartizan.web.detector import Detector
from bartizan.web.detector.inspector import Inspector
from bartizan.web.logs.batches import Batch
from bartizan.web.logs.files import LogFile
from bartizan.web.logs.parse.line import Outcome
from bartizan.web.scan.scanner import ROOTS

MIN_CLIENTS = 5  # regular clients that must raise the same class of alert in a field
CERTAIN = 0.99  # from this score on, a text casts doubt on its client
# From this score on, a text really is code. To accept it would be to accept it in every field.
LIKELY = 0.8
_MIN_ORDINARY = 5  # requests that make a client regular
_ORDINARY_PER_ALERT = 2
_MAX_PLACES = 2  # fields and classes in which one regular client raises alerts
_MAX_SIGHTINGS = 200_000


@dataclass(frozen=True)
class FlaggedField:
    """One flagged field. Its texts are not masked."""

    client: str
    served: bool  # the answer was 2xx or 3xx
    path: str
    field: str
    attack: str
    score: float
    evidence: str | None
    texts: tuple[bytes, ...]  # all that was flagged in the same part of the line

    @property
    def place(self) -> tuple[str, str]:
        return self.field, self.attack


@dataclass
class Survey:
    requests: int = 0
    alerts: int = 0
    ordinary: Counter[str] = field(default_factory=Counter)  # by client: served and not flagged
    sightings: list[FlaggedField] = field(default_factory=list)

    def habitual(self) -> list[FlaggedField]:
        """Those of regular clients, where enough of them raise the same alert."""
        by_client = defaultdict(list)
        for sighting in self.sightings:
            by_client[sighting.client].append(sighting)
        regular = [
            sighting
            for client, own in by_client.items()
            if client and self._is_regular(client, own)
            for sighting in own
        ]
        return _shared(regular)

    def false_alarms(self) -> list[FlaggedField]:
        """The habitual ones with mild scores, but none from a client that sent what is surely an
        attack, and none from a field that carries code."""
        doubted = {sighting.client for sighting in self.sightings if sighting.score >= CERTAIN}
        habitual = self.habitual()
        with_code = {one.place for one in _shared([one for one in habitual if one.score >= LIKELY])}
        mild = (one for one in habitual if one.score < LIKELY and one.place not in with_code)
        return _shared([sighting for sighting in mild if sighting.client not in doubted])

    def attacks(self) -> list[FlaggedField]:
        """Those that must stay flagged: all but the false alarms, and the mild alerts of
        passing visitors in the same places."""
        doubted = {one.client for one in self.sightings if one.score >= CERTAIN or not one.served}
        places = {sighting.place for sighting in self.false_alarms()}
        return [
            one
            for one in self.sightings
            if one.client in doubted or one.place not in places or one.score >= LIKELY
        ]

    def _is_regular(self, client: str, own: list[FlaggedField]) -> bool:
        enough = max(_MIN_ORDINARY, _ORDINARY_PER_ALERT * len(own))
        places = {sighting.place for sighting in own}
        served = all(sighting.served for sighting in own)
        return served and self.ordinary[client] >= enough and len(places) <= _MAX_PLACES


def _shared(sightings: list[FlaggedField]) -> list[FlaggedField]:
    clients = Counter(place for place, _ in {(one.place, one.client) for one in sightings})
    return [sighting for sighting in sightings if clients[sighting.place] >= MIN_CLIENTS]


def _sightings(
    detector: Detector, inspector: Inspector, batch: Batch, rows: Array
) -> Iterator[FlaggedField]:
    reader = inspector.findings
    for row, entry in zip(rows.tolist(), batch.entries(batch.inputs["owner"][rows]), strict=True):
        inspector.inspect(batch.data, batch.inputs[row : row + 1])
        served = 200 <= (entry.status or 0) < 400
        path = detector.secrets.mask(path_of(entry.target))
        places = reader.flagged(detector.logit_threshold)
        texts = tuple(map(reader.text, places))
        for found in reader.read(places, *ROOTS[batch.inputs["role"][row]]):
            yield FlaggedField(
                entry.client,
                served,
                path,
                found.field,
                found.attack,
                found.score,
                found.evidence,
                texts,
            )


def survey(detector: Detector, logs: Iterable[LogFile]) -> Survey:
    result = Survey()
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
            result.ordinary.update(batch.clients(np.setdiff1d(served, alerted)))
            result.sightings += _sightings(detector, inspector, batch, flagged)
            if len(result.sightings) > _MAX_SIGHTINGS:
                raise InputError(f"over {_MAX_SIGHTINGS:,} alerts: tune on a shorter log")
    if not result.ordinary.keys() - {""}:
        raise InputError("tuning needs an access log with each request's client and status")
    return result
