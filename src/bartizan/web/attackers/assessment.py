"""Put a log's attackers and breaches into words, with the worst first."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import groupby
from typing import NamedTuple

import numpy as np

from bartizan.alerts.attacker import Assessment, Attacker, Breach, Evidence, Reason
from bartizan.alerts.ecs import ATTACK_NAMES
from bartizan.alerts.escape import shorten
from bartizan.alerts.request import path_of
from bartizan.alerts.wording import counted
from bartizan.native.records import Array
from bartizan.web.attackers import signs
from bartizan.web.attackers.bans import BAN_SECONDS, address_objection, conduct_objections
from bartizan.web.attackers.breaches import find_breaches
from bartizan.web.attackers.conduct import Conduct
from bartizan.web.attackers.history import History
from bartizan.web.payload.secrets import Secrets
from bartizan.web.policy.cdn import cdn_of
from bartizan.web.policy.proxies import TrustedProxies

_EVIDENCE, _EXAMPLES, _MAX_EXAMPLE = 10, 2, 40
_BREACHES_OF_A_KIND = 5  # for one client


class _Act(NamedTuple):
    """One hostile tally, with its text masked."""

    evidence: Evidence
    client: str
    agent: str
    attack: str
    last: int
    crowd: int  # the clients that guess at the same login


def _time(seconds: int) -> datetime | None:
    return datetime.fromtimestamp(seconds, UTC) if seconds else None


def _paths(acts: Sequence[_Act]) -> list[str]:
    return list(dict.fromkeys(path_of(act.evidence.target) for act in acts))


def _such_as(texts: Sequence[str]) -> str:
    examples = ", ".join(shorten(text, _MAX_EXAMPLE) for text in texts[:_EXAMPLES])
    return examples + ", …" * (len(texts) > _EXAMPLES)


def _requests(acts: Sequence[_Act]) -> int:
    return sum(act.evidence.count for act in acts)


def _payloads(acts: Sequence[_Act]) -> str:
    classes = Counter(act.attack for act in acts).most_common()
    names = ", ".join(ATTACK_NAMES[attack] for attack, _ in classes)
    return f"sent {counted(_requests(acts), 'attack')} ({names}) to {_such_as(_paths(acts))}"


def _probes(acts: Sequence[_Act]) -> str:
    probes = counted(_requests(acts), "probe")
    return f"sent {probes} for secrets or back doors: {_such_as(_paths(acts))}"


def _misses(acts: Sequence[_Act]) -> str:
    paths = _paths(acts)
    return (
        f"asked for {counted(len(paths), 'path')} that this site does not have: {_such_as(paths)}"
    )


def _guesses(acts: Sequence[_Act]) -> str:
    crowd = max(act.crowd for act in acts)
    company = f", as one of {crowd:,} addresses that do nothing else" * bool(crowd)
    return (
        f"made {counted(_requests(acts), 'attempt')} to log in at {_such_as(_paths(acts))}{company}"
    )


def _relays(acts: Sequence[_Act]) -> str:
    targets = list(dict.fromkeys(act.evidence.target for act in acts))
    return f"tried to use this server as a proxy to {_such_as(targets)}"


def _tools(acts: Sequence[_Act]) -> str:
    names = {found[0].lower(): found[0] for act in acts if (found := signs.TOOL.search(act.agent))}
    return f"names an attack tool as its user agent: {_such_as(list(names.values()))}"


class _Kind(NamedTuple):
    name: str
    weight: int  # in the ranking, for each tally. Repeats add less
    tallies: Callable[[Conduct], Array]
    describe: Callable[[Sequence[_Act]], str]


_KINDS = (
    _Kind("payload", 5, lambda one: one.attacking & ~one.is_probe, _payloads),
    _Kind("probe", 3, lambda one: one.attacking & one.is_probe, _probes),
    _Kind("guessing", 2, lambda one: one.guessing | one.guessing_together, _guesses),
    _Kind("hunting", 1, lambda one: one.hunting & ~one.guessing, _misses),
    _Kind("relay", 1, lambda one: one.relaying, _relays),
    _Kind("tool", 1, lambda one: one.using_tool, _tools),
)


def _read_acts(history: History, conduct: Conduct, rows: Array, secrets: Secrets) -> list[_Act]:
    quotes, tallies, files = conduct.quotes.take(rows), conduct.tallies[rows], list(history.files)
    evidence = map(
        Evidence,
        (files[number] for number in tallies["file"].tolist()),
        tallies["line"].tolist(),
        map(_time, tallies["first"].tolist()),
        quotes.method.tolist(),
        secrets.mask_all(quotes.target).tolist(),
        (status or None for status in conduct.status[rows].tolist()),
        tallies["count"].tolist(),
    )
    crowds = conduct.clients_at_path(conduct.guessing_together) * conduct.guessing_together
    others = quotes.client, secrets.mask_all(quotes.agent), quotes.attack, tallies["last"]
    return list(map(_Act, evidence, *(one.tolist() for one in (*others, crowds[rows].astype(int)))))


def _advice(history: History, proxies: TrustedProxies) -> Iterator[str]:
    carriers = Counter[str]()
    for address, count in history.sampled_clients.items():
        carriers["your proxy" if proxies.trusts(address) else cdn_of(address)] += count
    if 2 * (carriers.total() - carriers.pop("", 0)) > history.sampled_clients.total():
        yield (
            f"Most requests come from {carriers.most_common(1)[0][0]}, which hides who sent them. "
            'Add "$http_x_forwarded_for" to the log\'s format, and list its addresses under '
            "trusted_proxies in the policy."
        )
    if history.has_forgotten:
        yield "The log is too varied to remember whole, so some counts are too low."


def assess(
    history: History, proxies: TrustedProxies, secrets: Secrets, now: int | None = None
) -> Assessment:
    """Judge a history. If `now` is given, bans that have run their time by then are lifted."""
    advice, period = list(_advice(history, proxies)), (_time(history.first), _time(history.last))
    if not len(history.tallies):
        return Assessment([], [], advice, *period)
    conduct = Conduct(history)
    kinds = np.array([kind.tallies(conduct) for kind in _KINDS])
    is_hostile = kinds.sum(axis=0) > 0
    causes, found = zip(*find_breaches(conduct), strict=True)
    weights = np.array([kind.weight for kind in _KINDS]) @ kinds
    ranking = (
        conduct.owner,
        -conduct.total(weights, np.sqrt(conduct.count)),
        conduct.total(np.any(found, 0)) == 0,
    )
    order = np.lexsort(ranking)
    rows = order[is_hostile[order]]
    acts = dict(zip(rows.tolist(), _read_acts(history, conduct, rows, secrets), strict=True))

    objections, holds = zip(*conduct_objections(conduct, is_hostile), strict=True)
    why_not = np.select(list(holds), list(map(np.array, range(len(holds)))), -1).tolist()
    requests, has_kinds = conduct.client["requests"].tolist(), kinds.tolist()

    def describe(address: str, own: list[int]) -> Attacker:
        reasons = []
        for kind, has_kind in zip(_KINDS, has_kinds, strict=True):
            if some := [acts[row] for row in own if has_kind[row]]:
                evidence = tuple(act.evidence for act in some[:_EVIDENCE])
                reasons.append(Reason(kind.name, kind.describe(some), evidence))
        every = [acts[row] for row in own]
        first = min(filter(None, (act.evidence.time for act in every)), default=None)
        last, objection = max(act.last for act in every), (*objections, "")[why_not[own[0]]]
        expiry = "its ban has expired" * bool(now and last and last + BAN_SECONDS < now)
        why = address_objection(address, proxies) or objection or expiry
        counts = requests[own[0]], _requests(every)
        return Attacker(address, tuple(reasons), why, *counts, first, _time(last), every[0].agent)

    by_client = groupby(acts, lambda row: acts[row].client)
    attackers = [describe(address, list(own)) for address, own in by_client if address]
    breaches = [
        Breach(address, cause, acts[row].evidence)
        for cause, is_found in zip(causes, found, strict=True)
        for address, own in groupby(rows[is_found[rows]].tolist(), lambda row: acts[row].client)
        for row in list(own)[:_BREACHES_OF_A_KIND]
    ]
    return Assessment(attackers, breaches, advice, *period)
