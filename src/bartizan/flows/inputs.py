"""Tell what kind each input is, and open it as a flow table."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain, groupby
from typing import TypeAlias

import polars as pl

from bartizan.errors import InputError
from bartizan.files.streams import Stream
from bartizan.files.streams.follow import NewData, follow
from bartizan.files.streams.stream import files_in, in_blocks
from bartizan.files.tables import TableFile
from bartizan.files.tables.times import parse_times
from bartizan.flows import sensors
from bartizan.flows.capture.signatures import is_capture
from bartizan.flows.columns import CIC_COLUMNS, PROTOCOL, TIMESTAMP, Dialect
from bartizan.flows.computed_table import ComputedTable
from bartizan.flows.context import FAILED
from bartizan.flows.table import FlowTable

_Files: TypeAlias = Iterable[tuple[str, Iterable[bytes | None]]]  # each with its name

_KINDS = {
    "correct": "our own meter's flows (dialect `correct`)",
    "cic2017": "CICFlowMeter's flows (dialect `cic2017`)",
    "zeek": "Zeek's conn.log",
    "suricata": "Suricata's EVE flows",
}
_TCP = 6


class _Source:
    """A stream whose first block has been seen. Only a file can be read again."""

    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self._blocks = in_blocks(self.stream.pieces())
        self.head = next(self._blocks)
        if not self.head:  # a file that is cut before any content fails here, and is not empty
            next(self._blocks, None)
        if self.stream.size is not None:
            self._blocks.close()

    def blocks(self) -> Iterator[bytes]:
        if self.stream.size is None:
            return chain([self.head], self._blocks)
        return in_blocks(self.stream.pieces())

    def growth(self) -> Iterator[NewData]:
        name = self.stream.name
        return (NewData(name, name, block) for block in chain(filter(None, self.blocks()), [b""]))


def _with_failures(flows: pl.DataFrame) -> pl.DataFrame:
    """The legacy dialect's flags cannot show a refusal, so it goes by the shape of one."""
    answers, payload = pl.col("Total Backward Packets"), pl.col("Max Packet Length")
    is_refused = (
        (pl.col(PROTOCOL) == _TCP) & (payload == 0) & (pl.col("Init_Win_bytes_backward") == 0)
    )
    return flows.with_columns(((answers == 0) | is_refused).alias(FAILED))


def _open_capture(
    name: str,
    dialect: Dialect,
    streams: Sequence[Stream],
    read: Callable[[], _Files],
    is_live: bool,
) -> FlowTable:
    from bartizan.flows.capture.extract import FlowExtractor  # only captures need Numba

    def make() -> Iterator[pl.DataFrame]:
        def files() -> _Files:
            for file in read():
                yield file
                cuts[:] = extractor.warnings  # later ones are about the meter, not the input

        extractor, cuts = (
            FlowExtractor("cic2017" if dialect == "cic2017" else "correct"),
            list[str](),
        )
        yield _with_failures(extractor.columns())
        for flows in extractor.flows(files()):
            account = f"{name}: {extractor.account()}"
            notes[:] = [account] * extractor.has_skipped() + extractor.warnings
            gaps[:] = cuts + [f"{name} has packets that were {one}" for one in extractor.damage()]
            yield _with_failures(flows)

    notes, gaps = list[str](), list[str]()
    return FlowTable(name, ComputedTable(name, make, streams, is_live), dialect, notes, gaps)


def _open_captures(sources: Sequence[_Source], dialect: Dialect) -> FlowTable:
    from bartizan.flows.capture.extract import first_time, in_time_order

    streams = in_time_order([source.stream for source in sources])
    by_name = {source.stream.name: source for source in sources}
    name = streams[0].name + f" and {len(streams) - 1} more" * (len(streams) > 1)

    def read() -> _Files:
        return ((stream.name, by_name[stream.name].blocks()) for stream in streams)

    table = _open_capture(name, dialect, streams, read, is_live=False)
    if len(streams) > 1 and all(stream.size for stream in streams):
        table.parts = [(first_time(stream), stream.name) for stream in streams]
    return table


def _our_own_flows(table: FlowTable) -> Iterator[pl.DataFrame]:
    numeric = [name for name in table.columns if name in CIC_COLUMNS[5:-1] or "Port" in name]
    numeric.remove(TIMESTAMP)
    schema = {name: pl.Float64 if name in numeric else pl.String for name in table.columns}
    for flows in chain([pl.DataFrame(schema=schema)], table.batches(table.columns, numeric)):
        yield _with_failures(
            flows.with_columns(parse_times(flows[TIMESTAMP], True).alias(TIMESTAMP))
        )


def _guess_dialect(table: FlowTable) -> Dialect | None:
    """The legacy meter sees the flags of a flow's first packet only, and writes no flow of one."""
    columns = [
        "ACK Flag Count",
        "Total Fwd Packets",
        "Total Backward Packets",
        "Init_Win_bytes_backward",
    ]
    if not all(map(table.has, columns)):
        return None
    for acks, sent, received, window in table.batches(columns, columns):
        if (acks > 1).any() or (sent + received == 1).any():
            return "correct"
        return "cic2017" if ((sent > 1) & (received > 1) & (window > 0)).any() else None
    return None


def _open_table(source: _Source) -> FlowTable:
    name = source.stream.name
    content = b"".join(source.blocks()) if source.stream.size is None else None
    table = FlowTable(name, TableFile(name, content))
    table.dialect = _guess_dialect(table)
    if not table.has("Community ID") or not all(map(table.has, CIC_COLUMNS[:-1])):
        return table
    # `flows extract` wrote it, so it has all that context needs.
    return FlowTable(
        name, ComputedTable(name, partial(_our_own_flows, table), [], False), table.dialect
    )


def _open_other(source: _Source) -> FlowTable:
    name, dialect, notes = source.stream.name, sensors.recognise(source.head), list[str]()
    if dialect is None:
        return _open_table(source)

    def make() -> Iterator[pl.DataFrame]:
        return sensors.read_sensor(name, dialect, source.growth(), notes)

    return FlowTable(
        name, ComputedTable(name, make, [source.stream], is_live=False), dialect, notes, notes
    )


def open_inputs(
    names: Sequence[str],
    dialect: Dialect | None = None,
    unreadable: dict[str, InputError] | None = None,
) -> list[FlowTable]:
    """All captures count as one. They are metered in `dialect`, or else in that of the tables.

    A file that exists but cannot be opened is noted in `unreadable`, if that is given.

    Raises:
        InputError: If an input is of another dialect than `dialect`, or than the others.
    """

    @contextmanager
    def opening(name: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            if unreadable is None:
                raise
            unreadable[name] = error

    sources, tables = list[_Source](), list[FlowTable]()
    for stream in [Stream.at(file) for name in names for file in files_in(name)]:
        with opening(stream.name):
            sources.append(_Source(stream))
    # Rotation leaves empty files.
    sources = [source for source in sources if source.head] or sources
    for source in sources:
        if not is_capture(source.head):
            with opening(source.stream.name):
                tables.append(_open_other(source))
    dialect = dialect or next((table.dialect for table in tables if table.dialect), None)
    if captures := [source for source in sources if is_capture(source.head)]:
        with opening(captures[0].stream.name):
            tables.append(
                _open_captures(captures, "cic2017" if dialect == "cic2017" else "correct")
            )
    for table in tables:
        _require_dialect(table.name, table.dialect, dialect)
        table.dialect = table.dialect or (dialect if table.is_cic else None)
    return tables


def _require_dialect(name: str, found: str | None, needed: str | None) -> None:
    if found and needed and found != needed:
        raise InputError(
            f"{name} gives {_KINDS[found]}, and the model needs {_KINDS[needed]}. "
            "Each kind measures traffic in its own way, so train on the kind that you detect in"
        )


def _checked(growth: Iterable[NewData | None], dialect: Dialect) -> Iterator[NewData | None]:
    """Refuse a live input of the wrong kind as soon as it shows."""
    is_known = False
    for item in growth:
        if item and not is_known:
            is_known, metered = True, "cic2017" if dialect == "cic2017" else "correct"
            found = metered if is_capture(item.data) else sensors.recognise(item.data)
            _require_dialect(item.name, found, dialect)
        yield item


def _live_files(growth: Iterable[NewData | None], name: str) -> _Files:
    """A capture that is rotated starts again with a header. Silence belongs to the latest."""
    latest: list[object] = [None]

    def stream_of(item: NewData | None) -> object:
        latest[0] = item.stream if item and item.data else latest[0]
        return latest[0]

    for _, items in groupby(growth, stream_of):
        yield name, (item.data if item else None for item in items)


def open_live(name: str, dialect: Dialect | None) -> FlowTable:
    """A file may be empty as yet, so the model says what kind it will be."""
    stream = Stream.at(name)
    if dialect is None or not stream.can_grow():
        raise InputError(
            "--follow needs an unpacked conn.log, EVE file or capture, and a model of that kind"
        )
    growth = _checked(follow([stream]), dialect)
    if dialect in ("zeek", "suricata"):
        notes: list[str] = []
        make = partial(sensors.read_sensor, name, dialect, filter(None, growth), notes)
        return FlowTable(name, ComputedTable(name, make, [], is_live=True), dialect, notes, notes)
    return _open_capture(name, dialect, [], partial(_live_files, growth, name), is_live=True)
