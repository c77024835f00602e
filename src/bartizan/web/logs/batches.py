"""Parsed lines, many at a time, and one of them as a record."""

import re
import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cache, lru_cache

import numpy as np

from bartizan.alerts.request import LoggedRequest
from bartizan.files.times import parse_time
from bartizan.native import hash_table
from bartizan.native.records import Array, Bytes, allocate, layout
from bartizan.web.logs.formats import ROLES
from bartizan.web.logs.layouts import BY_SHAPE, Layout
from bartizan.web.logs.parse.json import hash_path
from bartizan.web.logs.parse.line import Cursor, Line, Outcome, Role
from bartizan.web.logs.parse.lines import parse_lines
from bartizan.web.payload.chars import PERCENT_ESCAPE
from bartizan.web.payload.decode import unescaped
from bartizan.web.payload.inputs import Input

MAX_LINE = 4 << 20  # of a longer line, at least this much is kept
_LINES, _INPUTS = 4096, 32_768
_MAX_SHOWN = 8192  # bytes of any one part of a line
_DECORATED_ADDRESS = re.compile(r"(?:.*:)?(\d{1,3}(?:\.\d{1,3}){3})(?::\d+)?")  # file:address:port
_FACTOR = secrets.randbits(54) | 1  # unknown to clients, so that they cannot forge a key
_SHOWN = (Role.METHOD, Role.TARGET, Role.REFERER, Role.AGENT)


@dataclass(frozen=True)
class Batch:
    """Some thousands of parsed lines, with the parts of them that are to be inspected."""

    data: Bytes
    end: int  # of the last line, with its line break
    lines: Array  # `Line` records
    inputs: Array  # `Input` records, each owned by a line
    layout: Layout = BY_SHAPE

    def cut_lines(self) -> Array:
        """The lines that are longer than the reader keeps."""
        return np.flatnonzero(np.diff(self.lines["start"], append=self.end) > MAX_LINE)

    def texts(self, lines: Array, role: Role) -> list[str]:
        """One part of each of the given lines."""
        data, spans = self.data.data, self.lines["spans"][lines, role]
        ends = np.minimum(spans[:, 1], spans[:, 0] + _MAX_SHOWN)
        parts = [
            data[start:end].tobytes()
            for start, end in zip(spans[:, 0].tolist(), ends.tolist(), strict=True)
        ]
        for place, escapes in enumerate(self.lines["escapes"][lines].tolist()):
            if escapes and (b"%" if escapes == PERCENT_ESCAPE else b"\\") in parts[place]:
                parts[place] = unescaped(parts[place], escapes)
        return ["" if part == b"-" else part.decode("utf-8", "replace") for part in parts]

    def clients(self, lines: Array) -> list[str]:
        clients = self.texts(lines, Role.CLIENT)
        if self.layout.client_has_port:
            return [client.rpartition(":")[0].strip("[]") or client for client in clients]
        return [
            _address(client) if ":" in client or "," in client else client for client in clients
        ]

    def times(self, lines: Array) -> list[datetime | None]:
        return list(map(_read_time, self.texts(lines, Role.DATE), self.texts(lines, Role.TIME)))

    def unread_times(self, lines: Array, times: list[datetime | None]) -> list[str]:
        """How each line spells its time, where `times` shows that it could not be read."""
        if all(times):
            return [""] * len(lines)
        written = zip(self.texts(lines, Role.DATE), self.texts(lines, Role.TIME), strict=True)
        return [
            "" if time else " ".join(parts).strip()
            for time, parts in zip(times, written, strict=True)
        ]

    def statuses(self, lines: Array) -> list[int | None]:
        return [status or None for status in self.lines["status"][lines].tolist()]

    def entries(self, lines: Array) -> list[LoggedRequest]:
        is_unparsed = self.lines["outcome"][lines] == Outcome.UNPARSED
        raw = iter(self.texts(lines[is_unparsed], Role.RAW))
        unparsed = [next(raw) if is_raw else "" for is_raw in is_unparsed.tolist()]
        methods, targets, referers, agents = (self.texts(lines, role) for role in _SHOWN)
        if self.layout.is_w3c:
            agents = [agent if " " in agent else agent.replace("+", " ") for agent in agents]
        times = self.times(lines)
        columns = self.clients(lines), times, methods, targets, referers, agents
        return list(
            map(
                LoggedRequest,
                unparsed,
                *columns,
                self.statuses(lines),
                self.unread_times(lines, times),
            )
        )


@lru_cache(maxsize=1024)
def _read_time(date: str, time: str) -> datetime | None:
    """Some logs keep the date apart from the clock."""
    return parse_time(
        (f"{date} {time}" if len(time) < len("2025-03-02T10:00") else time).strip(" []")
    )


def _address(client: str) -> str:
    """Of a list from X-Forwarded-For, only the last was not the client's to write."""
    client = client.rpartition(",")[2].strip()
    return address[1] if (address := _DECORATED_ADDRESS.fullmatch(client)) else client


@cache
def _known_keys() -> Array:
    keys = allocate(hash_table.HashTable)
    roles = {hash_path(_FACTOR, name): role for name, role in ROLES.items()}
    hash_table.fill(keys, np.array(list(roles)), np.array(list(roles.values())))
    return keys


def parse(chunk: bytes, form: Layout = BY_SHAPE) -> Iterator[Batch]:
    data, cursor = np.empty(2 * len(chunk) + 8, np.uint8), np.zeros(1, layout(Cursor))
    data[: len(chunk)] = np.frombuffer(chunk, np.uint8)
    cursor["size"], cursor["spare"], cursor["factor"] = len(chunk), len(chunk) + 1, _FACTOR
    while cursor["position"] < len(chunk):
        lines, inputs = np.zeros(_LINES, layout(Line)), np.empty(_INPUTS, layout(Input))
        parse_lines(data, cursor, form.record, _known_keys(), lines, inputs)
        end, line_count, input_count = cursor[["position", "lines", "inputs"]].item()
        yield Batch(data, end, lines[:line_count], inputs[:input_count], form)
