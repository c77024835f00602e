"""What the history needs to know of a batch's requests: keys for all, and text for a few."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from bartizan.alerts.table import AlertTable
from bartizan.native.jit import entry_point, kernel
from bartizan.native.keyed_table import group, key_of, mix
from bartizan.native.records import Array, Bool, Bytes, Int, Long, Longs, Span, layout
from bartizan.native.texts import Texts
from bartizan.web.attackers import signs
from bartizan.web.logs.batches import Batch
from bartizan.web.logs.parse.line import Line, Role, get_span
from bartizan.web.logs.times import to_seconds
from bartizan.web.payload import chars
from bartizan.web.payload.split.urls import skip_origin

ROOT = 0  # the key of the path `/`
POPULAR = 100  # reads, from which a path is the site's own although nothing links to it
_GET, _HEAD = chars.literal(b"get"), chars.literal(b"head")
_WWW = chars.literal(b"www.")
_NOT_MODIFIED = 304
_SAMPLED = 16  # clients of each batch, to tell whether the log shows only proxies


class Visit:
    """One request, with its texts as keys."""

    client: Long
    path: Long  # the same for paths that differ only in an id
    agent: Long
    referer_host: Long  # without `www.`, or 0 unless the Referer is a URL
    referer_path: Long
    payload: Long  # 0 unless it raised an alert
    likeness: Long  # the same for one client's requests that tell the same
    size: Long
    status: Int
    is_led: Bool  # its Referer is another page
    reads: Bool  # it is a GET or HEAD
    names_host: Bool  # its target is a whole URL
    is_served: Bool  # it was answered 2xx or 304
    is_echo: Bool  # only its Referer raised the alert


class Quotes(NamedTuple):
    """The text of some requests. It is not masked."""

    client: Texts
    method: Texts
    target: Texts
    referer: Texts
    agent: Texts
    attack: Texts

    def take(self, rows: Array) -> "Quotes":
        return Quotes(*(column[rows].packed() for column in self))


class Tally:
    """Requests that are alike: the first of them, and how many there were."""

    visit: Annotated[Visit, layout(Visit)]
    count: Long
    first: Long  # in seconds since 1970, or 0 if the log has no times
    last: Long
    line: Long
    file: Int


@dataclass
class Visits:
    """A batch's requests. Only those that may tell against their client are tallied and quoted."""

    file: str
    all: Array  # `Visit` records
    tallies: Array  # `Tally` records
    quotes: Quotes  # of the tallies
    period: Array  # the times of the first and last request
    sampled_clients: list[str]


@kernel
def _is_id(text: Bytes, start: int, end: int) -> bool:
    """Whether a segment of a path is a number, a hash or a UUID."""
    has_digit = False
    for at in range(start, end):
        if chars.DIGIT_VALUES[text[at]] == chars.NOT_A_DIGIT and text[at] != chars.DASH:
            return False
        has_digit |= chars.DIGIT_VALUES[text[at]] < 10
    return has_digit


@kernel
def _path_key(text: Bytes, path: Span) -> int:
    at, key = path[0], int(ROOT)
    end = chars.find(text, at, path[1], chars.QUESTION)
    while at < end:
        after = chars.find(text, at, end, chars.SLASH)
        if after > at:
            key = mix(key, 1 if _is_id(text, at, after) else key_of(text, at, after))
        at = after + 1
    return key


@kernel
def _read_referer(text: Bytes, line: Line, visit: Visit) -> None:
    """Tools often send their target as the Referer, or a bare name. No link led them here."""
    start, end = get_span(line, Role.REFERER.value)
    path = skip_origin(text, start, end)
    visit.referer_path = _path_key(text, (path, end))
    visit.is_led = path > start and visit.referer_path != visit.path
    # From another site, browsers send only its origin, which says nothing of the page.
    if visit.is_led or (path > start and visit.path == ROOT):
        host = chars.find(text, start, path, chars.SLASH) + len("//")
        host += len(_WWW) * chars.starts_with(text, host, path, _WWW)
        visit.referer_host = key_of(text, host, path)


@entry_point
def _read_visits(
    text: Bytes,
    lines: Annotated[Array, layout(Line)],
    chosen: Longs,
    visits: Annotated[Array, layout(Visit)],
) -> None:
    """Fill in the visits of the chosen lines. Their clients and payloads are given."""
    for row in range(len(chosen)):
        line: Line = lines[chosen[row]]
        visit: Visit = visits[row]
        method, (start, end) = get_span(line, Role.METHOD.value), get_span(line, Role.TARGET.value)
        path, agent = skip_origin(text, start, end), get_span(line, Role.AGENT.value)
        visit.path, visit.names_host = _path_key(text, (path, end)), path > start
        visit.agent, visit.status, visit.size = (
            key_of(text, agent[0], agent[1]),
            line.status,
            line.size,
        )
        visit.reads = chars.equals(text, method, _GET) or chars.equals(text, method, _HEAD)
        visit.is_served = line.status // 100 == 2 or line.status == _NOT_MODIFIED
        _read_referer(text, line, visit)
        asked = mix(mix(visit.path, key_of(text, method[0], method[1])), visit.payload)
        sender = mix(mix(visit.client, visit.agent), visit.referer_host)
        visit.likeness = mix(
            mix(asked, sender), 4 * line.status + 2 * visit.is_led + visit.names_host
        )


def _tally(batch: Batch, lines: Array, visits: Array) -> tuple[Array, Array]:
    """Return the tallies of some visits, and the first visit of each."""
    groups, firsts = group(visits["likeness"])
    tallies, seconds = np.zeros(len(firsts), layout(Tally)), to_seconds(batch.written_times(lines))
    tallies["visit"], tallies["count"] = visits.take(firsts), np.bincount(groups)
    tallies["first"], tallies["line"] = seconds[firsts], lines[firsts] + 1
    np.maximum.at(tallies["last"], groups, seconds)
    return tallies, firsts


def _may_tell(batch: Batch, lines: Array, visits: Array) -> Array:
    """Mark all requests but the plain reading of pages that the site is known to have.

    What this batch shows to be known is known to the whole history too, so no verdict changes.
    """
    is_read = visits["reads"] & visits["is_served"] & (visits["payload"] == 0)
    is_followed, (paths, _) = is_read & visits["is_led"], group(visits["path"])
    is_known = (np.bincount(paths, is_followed) > 0) | (np.bincount(paths, is_read) >= POPULAR)
    is_plain = is_read & (is_known[paths] | (visits["path"] == ROOT))
    unled = np.flatnonzero(is_plain & ~is_followed)
    agents, firsts = group(visits["agent"][unled])
    is_plain[unled] = ~batch.agents(lines[unled[firsts]]).test(signs.names_tool)[agents]
    return np.asarray(~is_plain)


def read_visits(
    file: str, batch: Batch, lines: Array, clients: Texts, alerts: AlertTable | None
) -> Visits:
    """Sum up some of a batch's requests. `alerts` are those that the batch raised."""
    visits, attacks = np.zeros(len(lines), layout(Visit)), np.zeros(len(lines), np.int64)
    visits["client"], names = clients.keys(), Texts.of([""])
    if alerts:
        is_chosen = np.isin(alerts.line - 1, lines)
        rows = np.searchsorted(lines, alerts.line[is_chosen] - 1)
        strongest = alerts.first_findings[is_chosen]
        visits["payload"][rows] = alerts.findings.evidence[strongest].keys() | 1
        fields = alerts.findings.field[strongest]
        visits["is_echo"][rows] = fields.test(lambda name: name.startswith("header.Referer"))
        names, attacks[rows] = Texts.concat([names, alerts.attack]), np.flatnonzero(is_chosen) + 1
    _read_visits(batch.data, batch.lines, lines, visits)
    notable = np.flatnonzero(_may_tell(batch, lines, visits))
    tallies, firsts = _tally(batch, lines[notable], visits.take(notable))
    quoted = lines[rows := notable[firsts]]
    method, target, referer = (
        batch.texts(quoted, role) for role in (Role.METHOD, Role.TARGET, Role.REFERER)
    )
    quotes = Quotes(
        clients[rows], method, target, referer, batch.agents(quoted), names[attacks[rows]]
    )
    period = to_seconds(batch.written_times(lines[[0, -1]]))
    sampled = clients[np.arange(0, len(lines), len(lines) // _SAMPLED + 1)].packed().tolist()
    return Visits(file, visits, tallies, quotes, period, sampled)
