"""Attackers as a file: a row for each, or a plain list of the addresses to ban."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from bartizan.alerts.attacker import Attacker
from bartizan.files.atomic import explaining_writes, write_whole

_COLUMNS: dict[str, Any] = {
    "address": str,
    "ban": bool,
    "why_no_ban": str,
    "kinds": list[str],
    "reasons": list[str],
    "requests": int,
    "hostile_requests": int,
    "first": str,
    "last": str,
    "user_agent": str,
}


def _row(attacker: Attacker) -> dict[str, Any]:
    cells = (
        *(attacker.address, attacker.ban, attacker.why_no_ban),
        [reason.kind for reason in attacker.reasons],
        [reason.text for reason in attacker.reasons],
        *(attacker.requests, attacker.hostile_requests),
        *(time and time.isoformat() for time in (attacker.first, attacker.last)),
        attacker.agent,
    )
    return dict(zip(_COLUMNS, cells, strict=True))


def _json_line(attacker: Attacker) -> str:
    evidence = [one for reason in attacker.reasons for one in reason.evidence]
    return json.dumps(_row(attacker) | {"evidence": msgspec.to_builtins(evidence)})


def _write_table(path: Path, attackers: Sequence[Attacker]) -> None:
    import polars as pl  # it takes a while to import

    from bartizan.alerts.frames import as_inert
    from bartizan.files.tables.writer import writing_table

    frame = pl.DataFrame(list(map(_row, attackers)), _COLUMNS)
    if path.suffix.lower() == ".csv":
        frame = frame.with_columns(pl.col("kinds", "reasons").list.join(" | "))
        frame = frame.with_columns(map(as_inert, frame.select(pl.col(pl.String))))
    with writing_table(path) as write:
        write(frame.with_columns(pl.col("first", "last").str.to_datetime("%+", time_zone="UTC")))


def write_attackers(path: Path, attackers: Sequence[Attacker]) -> None:
    """Replace the file whole, in the format that its suffix names."""
    if path.suffix.lower() in (".csv", ".parquet"):
        _write_table(path, attackers)
        return
    banned = (attacker.address for attacker in attackers if attacker.ban)
    lines = sorted(banned) if path.suffix.lower() == ".txt" else map(_json_line, attackers)
    content = "".join(f"{line}\n" for line in lines).encode()
    with explaining_writes(path):
        if not path.exists() or path.read_bytes() != content:  # or its readers would start over
            write_whole(path, content)
