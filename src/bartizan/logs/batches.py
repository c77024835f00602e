"""A chunk as batches of parsed lines, and one line as a record."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache

import numpy as np

from bartizan.logs.chunks import MAX_LINE
from bartizan.logs.lines import MAX_INPUTS_PER_LINE, Cursor, Format, Line, parse_lines
from bartizan.native.records import Array, Bytes, layout
from bartizan.payload.inputs import Input

_LINES = 8192
_MAX_SHOWN = 8192  # bytes of any one part of a line
_DECORATED_ADDRESS = re.compile(r"(?:.*:)?(\d{1,3}(?:\.\d{1,3}){3})(?::\d+)?")  # file:address:port
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


@dataclass(frozen=True, slots=True)
class Entry:
    """One line, as the log spells it and not yet masked. Absent parts are empty."""

    parsed: bool
    raw: str
    client: str
    time: datetime | None
    method: str
    target: str
    referer: str
    agent: str
    status: int | None


@lru_cache(maxsize=1024)
def _parse_time(text: str) -> datetime | None:
    """`02/Mar/2025:10:00:00 +0100`, ISO or Unix time. `strptime` would follow the locale."""
    try:
        if text[2:3] == "/":
            month = _MONTHS.index(text[3:6].title()) + 1
            text = f"{text[7:11]}-{month:02}-{text[:2]}T{text[12:].replace(' ', '')}"
        if text.replace(".", "", 1).isdigit():
            return datetime.fromtimestamp(float(text), UTC)
        return datetime.fromisoformat(text)
    except (ValueError, OverflowError, OSError):
        return None


@dataclass(frozen=True)
class Batch:
    data: Bytes
    end: int  # of the last line, with its line break
    lines: Array  # `Line` records
    inputs: Array  # `Input` records, each owned by a line

    def cut_lines(self) -> Array:
        """The lines that are longer than the reader keeps."""
        starts = self.lines["start"]
        return np.flatnonzero(np.diff(starts, append=self.end) > MAX_LINE)

    def entry(self, line: int) -> Entry:
        _, *spans, status, line_format = self.lines[line].item()
        raw, client, time, method, target, referer, agent = map(self._text, spans)
        parsed = line_format != Format.UNPARSED
        when = _parse_time(time)
        if address := _DECORATED_ADDRESS.fullmatch(client):
            client = address[1]
        return Entry(parsed, raw, client, when, method, target, referer, agent, status or None)

    def _text(self, span: Array) -> str:
        start, end = span.tolist()
        text = str(self.data.data[start : min(end, start + _MAX_SHOWN)], "utf-8", "replace")
        return "" if text == "-" else text


def parse(chunk: bytes) -> Iterator[Batch]:
    data, cursor = np.frombuffer(chunk, np.uint8), np.zeros(1, layout(Cursor))
    while cursor["position"] < len(data):
        lines = np.zeros(_LINES, layout(Line))
        inputs = np.empty(_LINES * MAX_INPUTS_PER_LINE, layout(Input))
        parse_lines(data, cursor, lines, inputs)
        end, line_count, input_count = cursor.item()
        yield Batch(data, end, lines[:line_count], inputs[:input_count])
