"""Options that the flow commands share."""

import os
from collections import defaultdict
from pathlib import Path
from typing import Annotated, Literal

import typer

from bartizan.alerts.escape import printable
from bartizan.cli.console import out


def _require_writable(path: Path | None) -> Path | None:
    if path and (path.is_dir() or not path.parent.is_dir() or not os.access(path.parent, os.W_OK)):
        raise typer.BadParameter(f"cannot write {printable(str(path))}")
    if path and path.exists() and path.suffix.lower() not in (".html", ".htm"):
        raise typer.BadParameter(f"{printable(str(path))} exists and is no report, so it is kept")
    return path


Tables = Annotated[
    list[str],
    typer.Argument(
        metavar="TABLE...", help="CSV, TSV or Parquet, compressed or not. - is standard input."
    ),
]
Keep = Annotated[
    list[str] | None,
    typer.Option(metavar="COLUMN", help="Learn from a column that would be left out."),
]
Drop = Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="Leave a column out.")]
Label = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="The label column, if its name is unusual.")
]
Benign = Annotated[
    str | None, typer.Option(metavar="LABEL", help="The benign label, if it is not a usual one.")
]
Preset = Annotated[
    Literal["default", "paper"], typer.Option(help="paper is the method as published.")
]
Html = Annotated[
    Path | None,
    typer.Option(metavar="FILE", callback=_require_writable, help="Also write a report."),
]


def say_left_out(left_out: dict[str, str]) -> None:
    by_reason = defaultdict(list)
    for column, reason in left_out.items():
        by_reason[reason].append(column)
    if parts := [f"{', '.join(columns)} ({reason})" for reason, columns in by_reason.items()]:
        out.print(
            printable(f"Left out, unless you --keep them: {'; '.join(parts)}."), soft_wrap=True
        )
