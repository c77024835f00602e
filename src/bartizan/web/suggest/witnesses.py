"""Decide in which places the alerts come from ordinary users.

A witness is a client that sent a place a text that reads as writing, and of which nothing bad
is known. A place is cleared by many independent witnesses.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from typing import NamedTuple

from bartizan.alerts.attacker import Attacker
from bartizan.alerts.request import BAN, DENY, Alert
from bartizan.alerts.verdict import Finding
from bartizan.alerts.wording import counted
from bartizan.web.attackers.signs import names_tool
from bartizan.web.suggest.places import Hit, Place, count_networks
from bartizan.web.suggest.texts import gist, is_payload

MIN_NETWORKS = MIN_TEXTS = 5
LONG_ENOUGH = timedelta(hours=1)  # of alerts, to tell a burst from steady use
_BURST = timedelta(minutes=5)
_MAX_STRAY_PLACES = 2  # uncleared ones, in which an ordinary user may trip by chance
_EXCUSABLE = ("query.", "body.", "cookie.", "header.")


class Ruling(NamedTuple):
    """What the witnesses sent to a place, and why that does not clear it, if it does not."""

    testimony: list[Hit]
    objection: str


def span(alerts: Iterable[Alert]) -> timedelta:
    times = [alert.time for alert in alerts if alert.time]
    return max(times) - min(times) if times else timedelta()


def _known_suspects(alerts: Sequence[Alert], attackers: Iterable[Attacker]) -> dict[str, str]:
    """The clients whose word never counts, each with what it did."""
    suspects = {
        one.address: "named as attackers by the log"
        for one in attackers
        # A busy visitor that is named only for its alerts is what has to be judged here.
        if any(reason.kind != "payload" for reason in one.reasons)
        or one.requests < 2 * one.hostile_requests
    }
    for alert in alerts:
        if names_tool(alert.agent):
            suspects[alert.client] = "used attack tools"
        elif alert.attack in (DENY, BAN):
            suspects[alert.client] = "banned or denied"
        elif "probe" in (alert.attack, *(one.attack for one in alert.findings)):
            suspects[alert.client] = "also sent probes"
    return suspects


def _can_be_stated(field: str, path: str | None) -> bool:
    name = field + (path or "")
    is_plain = name.isprintable() and max(name) <= "\uffff" and "…" not in name
    is_plain &= "[redacted]" not in name
    return is_plain and (field == "body" or field.startswith(_EXCUSABLE))


def _rule(
    place: Place,
    hits: list[Hit],
    payloads: set[Finding],
    suspects: Mapping[str, str],
    is_long: bool,
) -> Ruling:
    clients = {hit.alert.client for hit in hits}
    doubts = {client: suspects[client] for client in clients if client in suspects}
    unknown = len(clients) - len(doubts)
    testimony = []
    for hit in hits:
        if (hit.alert.status or 0) >= 400:
            doubts.setdefault(hit.alert.client, "were refused by the site")
        elif hit.finding not in payloads and hit.alert.client not in suspects:
            testimony.append(hit)
    witnesses = {hit.alert.client for hit in testimony}
    reasons = Counter(doubts.get(one, "sent bare payloads") for one in clients - witnesses)
    others = ", ".join(f"{count:,} {reason}" for reason, count in reasons.most_common())
    networks, texts = count_networks(testimony), len({gist(hit.finding) for hit in testimony})

    objection = ""
    if not _can_be_stated(*place):
        objection = "an exclusion cannot safely name this field or path"
    elif 2 * len(witnesses) <= unknown or not witnesses:
        objection = f"it looks like an attack: of its clients, {others}"
    elif networks < MIN_NETWORKS:
        objection = (
            f"a few clients could have planted it: its ordinary ones are in "
            f"{counted(networks, 'network')}, and {MIN_NETWORKS} are needed"
        ) + f" ({others})" * bool(others)
    elif texts < MIN_TEXTS:
        objection = f"its clients share {counted(texts, 'text')}, as a botnet would"
    elif is_long and span(hit.alert for hit in testimony) < _BURST:
        objection = "it all came in one burst"
    return Ruling(testimony, objection)


def rule_on_places(
    places: Mapping[Place, list[Hit]], alerts: Sequence[Alert], attackers: Iterable[Attacker]
) -> dict[Place, Ruling]:
    """Rule on each place, and again whenever the rulings show more clients to be attackers."""
    suspects, is_long = _known_suspects(alerts, attackers), span(alerts) >= LONG_ENOUGH
    payloads = set(filter(is_payload, {hit.finding for hits in places.values() for hit in hits}))
    while True:
        rulings = {
            place: _rule(place, hits, payloads, suspects, is_long) for place, hits in places.items()
        }
        strays, found = defaultdict(set), set()
        for place, hits in places.items():
            if rulings[place].objection and place.path:  # an echo only repeats another alert
                for client, finding in ((hit.alert.client, hit.finding) for hit in hits):
                    strays[client].add(place)
                    if finding in payloads or len(strays[client]) > _MAX_STRAY_PLACES:
                        found.add(client)
        cleared = (one.testimony for one in rulings.values() if not one.objection)
        exposed = found & {hit.alert.client for testimony in cleared for hit in testimony}
        if not exposed:
            return rulings
        suspects |= dict.fromkeys(exposed, "also attacked other fields")
