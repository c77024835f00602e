"""A column of a log's times, read with one call of `parse_time` for each hour in it."""

import numpy as np

from bartizan.files.times import parse_time
from bartizan.native.jit import entry_point
from bartizan.native.records import Bytes, Longs
from bartizan.native.texts import Texts, join

# The least and the greatest of each byte in a clock's minutes and seconds.
_LEAST, _GREATEST = np.frombuffer(b":00:00", np.uint8), np.frombuffer(b":59:59", np.uint8)
_COLON, _ZERO, _PLUS, _DASH = b":0+-"
_SIZE, _PLACE_IN_ISO = len(_LEAST), len("2025-03-02T10")


def to_iso(written: Texts) -> Texts:
    """Return each time in ISO form, or nothing where it cannot be read."""
    data, marks = written.data, np.empty(len(written), np.int64)
    _find_minutes(data, written.starts, written.ends, marks)
    rest = np.minimum(marks + _SIZE, written.ends)
    minutes = Texts(data, marks, rest)
    zeros = Texts.of(["", ":00:00"])[(marks < rest).astype(int)]
    hours = join(Texts(data, written.starts, marks), zeros, Texts(data, rest, written.ends))
    hours = hours.map(_as_iso)
    is_read, cut = hours.lengths > 0, np.minimum(hours.starts + _PLACE_IN_ISO, hours.ends)
    after = Texts(hours.data, np.minimum(cut + minutes.lengths, hours.ends), hours.ends)
    return join(Texts(hours.data, hours.starts, cut), minutes.only(is_read), after)


def _as_iso(written: str) -> str:
    time = parse_time(written.strip(" []"))
    return time.isoformat() if time else ""


@entry_point
def _find_minutes(data: Bytes, starts: Longs, ends: Longs, marks: Longs) -> None:
    """Find each text's first `:MM:SS` with no more of a clock after it, or else the text's end."""
    for row in range(len(starts)):
        marks[row] = end = ends[row]
        has_clock = False
        for at in range(starts[row], end - _SIZE + 1):
            if data[at] in (_PLUS, _DASH) and has_clock:  # a zone may have seconds too
                break
            has_clock |= data[at] == _COLON
            place = 0
            while place < _SIZE and _LEAST[place] <= data[at + place] <= _GREATEST[place]:
                place += 1
            if place == _SIZE and not (at + _SIZE < end and _ZERO <= data[at + _SIZE] <= _COLON):
                marks[row] = at
                break
