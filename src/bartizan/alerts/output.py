"""Alerts as a file: JSON Lines, or a flat table. It is written whole or not at all."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TypeAlias

from bartizan.alerts import ecs
from bartizan.alerts.flow import FlowAlert
from bartizan.alerts.table import AlertTable
from bartizan.files import atomic

Alerts: TypeAlias = AlertTable | Sequence[FlowAlert]
Write: TypeAlias = Callable[[Alerts], None]

REQUEST_COLUMNS: dict[str, type] = {
    **dict.fromkeys(("time", "file"), str),
    "line": int,
    "attack": str,
    "score": float,
    **dict.fromkeys(("client", "method", "target"), str),
    "status": int,
    **dict.fromkeys(("referer", "user_agent", "field", "evidence"), str),
    "complete": bool,
}
FLOW_COLUMNS: dict[str, type] = {
    **dict.fromkeys(("time", "file"), str),
    "row": int,
    "attack": str,
    "score": float,
    "source": str,
    "source_port": int,
    "destination": str,
    "destination_port": int,
    "features": str,
}


@contextmanager
def _json_lines(path: Path) -> Iterator[Write]:
    @atomic.explaining_writes(path)
    def write(alerts: Alerts) -> None:
        file.write(ecs.to_lines(alerts))

    with atomic.drafting(path) as file:
        yield write


@contextmanager
def _table(path: Path, columns: dict[str, type]) -> Iterator[Write]:
    from bartizan.alerts.frames import to_frame  # Polars takes a while to import
    from bartizan.files.tables.writer import writing_table

    def write(alerts: Alerts) -> None:
        write_frame(to_frame(alerts, columns, for_spreadsheets=path.suffix.lower() == ".csv"))

    with writing_table(path) as write_frame:
        write([])
        yield write


def writing(path: Path, columns: dict[str, type]) -> AbstractContextManager[Write]:
    """The file appears only if the block ends without an error."""
    is_table = path.suffix.lower() in (".csv", ".parquet")
    return _table(path, columns) if is_table else _json_lines(path)
