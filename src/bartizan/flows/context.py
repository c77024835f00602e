"""Context features: what each flow's source and destination did in the five minutes before it.

A single flow cannot show a scan or a flood, but these counts can. Addresses only group the flows,
and are never features themselves.
"""

from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from bartizan.errors import InputError
from bartizan.flows.columns import DESTINATION_IP, DESTINATION_PORT, SOURCE_IP, TIMESTAMP
from bartizan.native.records import Array

FAILED = "Failed"  # a column that each kind of input provides: nobody answered, or it was refused
WINDOW = 300_000  # milliseconds
_REMEMBERED = 250_000  # rows
_ENDS = {"Source": (SOURCE_IP, DESTINATION_IP), "Destination": (DESTINATION_IP, SOURCE_IP)}
_COUNTS = ("Connections", "Ports", "Peers", "Failures")
NAMES = [f"{end} Recent {count}" for end in _ENDS for count in _COUNTS]
_TIME_BITS = 43  # milliseconds to the year 2248; a host's number goes above them


def _covering(starts: Array, ends: Array, points: Array) -> Array:
    """How many of the intervals hold each point. All three are sorted."""
    return np.searchsorted(starts, points, "right") - np.searchsorted(ends, points, "right")


def _distinct(moments: Array, values: Array) -> Array:
    """Count the distinct values in the window up to each moment.

    A value counts from each of its moments for a window, or until its next moment.
    """
    order = np.argsort(values, kind="stable")
    starts, ends = moments[order], moments[order] + WINDOW
    again = values[order][1:] == values[order][:-1]
    ends[:-1][again] = np.minimum(ends[:-1], starts[1:])[again]
    return _covering(moments, np.sort(ends), moments)


def _numbered(column: pl.Series) -> Array:
    return column.rank("dense").fill_null(0).to_numpy().astype(np.int64)


def count_context(flows: pl.DataFrame) -> pl.DataFrame:
    """For each flow, count its hosts' connections, ports, peers and failures.

    The counts cover the flows that started in the `WINDOW` up to it, itself included.
    """
    times = flows[TIMESTAMP].dt.epoch("ms").to_numpy().clip(0, (1 << _TIME_BITS) - 2 * WINDOW)
    hosts = {name: _numbered(flows[name]) for name in (SOURCE_IP, DESTINATION_IP)}
    ports, failed, columns = _numbered(flows[DESTINATION_PORT]), flows[FAILED].to_numpy(), []
    for host, peer in _ENDS.values():
        order = np.argsort(moments := hosts[host] << _TIME_BITS | times)
        moments = moments[order]
        failures, counts = moments[failed[order]], np.empty((len(_COUNTS), len(order)), np.int32)
        counts[:, order] = (
            _covering(moments, moments + WINDOW, moments),
            _distinct(moments, ports[order]),
            _distinct(moments, hosts[peer][order]),
            _covering(failures, failures + WINDOW, moments),
        )
        columns += list(counts)
    return pl.DataFrame(dict(zip(NAMES, columns, strict=True)))


def _keys(flows: pl.DataFrame) -> pl.DataFrame:
    time = pl.col(TIMESTAMP).fill_null(pl.lit(0).cast(flows[TIMESTAMP].dtype))
    failed = pl.col(FAILED).fill_null(False)
    return flows.select(time, SOURCE_IP, DESTINATION_IP, DESTINATION_PORT, failed)


def with_context(frames: Iterable[pl.DataFrame], is_live: bool) -> Iterator[pl.DataFrame]:
    """Add the context columns to each frame.

    Rows need not be in time order. Each frame sees the rows before it and, unless the input
    `is_live`, the frame after it.
    """
    earlier: pl.DataFrame | None = None
    pairs = ((frame, None) for frame in frames) if is_live else _with_next(frames)
    for frame, later in pairs:
        parts = [own := _keys(frame)]
        for other in (earlier, None if later is None else _keys(later)):
            if other is not None and own.height:
                times = own[TIMESTAMP].dt.epoch("ms").to_numpy()
                near = other[TIMESTAMP].dt.epoch("ms").is_between(times.min() - WINDOW, times.max())
                parts.append(other.filter(near))
        yield frame.hstack(count_context(pl.concat(parts)).head(own.height))
        seen = own if earlier is None else pl.concat([earlier, own], rechunk=True)
        earlier = seen.tail(_REMEMBERED)


def _with_next(
    frames: Iterable[pl.DataFrame],
) -> Iterator[tuple[pl.DataFrame, pl.DataFrame | None]]:
    """Pair each frame with the next. If reading fails, yield the last frame before raising."""
    held = None
    try:
        for frame in frames:
            if held is not None:
                yield held, frame
            held = frame
    except InputError:
        if held is not None:
            yield held, None
        raise
    if held is not None:
        yield held, None
