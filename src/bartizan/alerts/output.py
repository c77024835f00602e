"""Alerts as a file: JSON Lines, or a flat table. It is written whole or not at all."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import UTC
from pathlib import Path
from typing import Any, TypeAlias

from bartizan.alerts import ecs
from bartizan.alerts.escape import printable
from bartizan.alerts.flow import FlowAlert
from bartizan.alerts.request import Alert
from bartizan.files import atomic

Write: TypeAlias = Callable[[Iterable[Alert | FlowAlert]], None]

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
# A spreadsheet runs a cell that starts so. In some locales, a new cell starts after each `;`.
_FORMULA = re.compile(r"""(^|;)(?=[\s"]*[=+\-@＝＋－＠])""")


def _cells(alert: Alert | FlowAlert) -> tuple[Any, ...]:
    time = alert.time.astimezone(UTC).isoformat() if alert.time else None
    if isinstance(alert, FlowAlert):
        ends = (
            part for end in (alert.source, alert.destination) for part in (end.address, end.port)
        )
        features = ", ".join(map(str, alert.reasons))
        return time, alert.file, alert.row, alert.attack, round(alert.score, 6), *ends, features
    request = alert.client, alert.method, alert.target or alert.unparsed, alert.status
    found = alert.findings[0].field, alert.findings[0].evidence, alert.complete
    verdict = alert.attack, round(alert.score, 6)
    return time, alert.file, alert.line, *verdict, *request, alert.referer, alert.agent, *found


def _as_text(cell: Any) -> Any:
    return _FORMULA.sub(r"\1'", printable(cell)) if isinstance(cell, str) else cell


def _as_unicode(cell: Any) -> Any:
    """A file's name may hold bytes that are not UTF-8."""
    return cell.encode(errors="replace").decode() if isinstance(cell, str) else cell


@contextmanager
def _json_lines(path: Path) -> Iterator[Write]:
    @atomic.explaining_writes(path)
    def write(alerts: Iterable[Alert | FlowAlert]) -> None:
        file.writelines(ecs.to_line(ecs.alert_document(alert)).encode() for alert in alerts)

    with atomic.drafting(path) as file:
        yield write


@contextmanager
def _table(path: Path, columns: dict[str, type]) -> Iterator[Write]:
    import polars as pl

    from bartizan.files.tables.writer import writing_table

    def write(alerts: Iterable[Alert | FlowAlert]) -> None:
        rows = [list(map(clean, _cells(alert))) for alert in alerts]
        frame = pl.DataFrame(rows, columns, orient="row")
        write_frame(frame.with_columns(pl.col("time").str.to_datetime("%+", time_zone="UTC")))

    clean = _as_text if path.suffix.lower() == ".csv" else _as_unicode
    with writing_table(path) as write_frame:
        write([])
        yield write


def writing(path: Path, columns: dict[str, type]) -> AbstractContextManager[Write]:
    """The file appears only if the block ends without an error."""
    is_table = path.suffix.lower() in (".csv", ".parquet")
    return _table(path, columns) if is_table else _json_lines(path)
