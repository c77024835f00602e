"""Options that several commands share, and the detector that they describe."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from bartizan.cli.console import err

if TYPE_CHECKING:
    from bartizan import Detector

ModelFolder = Annotated[
    Path | None, typer.Option("--model", metavar="DIR", help="Use this model, not the shipped one.")
]
Sensitivity = Annotated[
    Literal["low", "default", "high"],
    typer.Option(help="low raises fewer false alarms; high misses fewer attacks."),
]
Secret = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="Also mask fields with this in their name. Repeatable."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Write JSON, one object a line.")]
FailOnAlert = Annotated[bool, typer.Option("--fail-on-alert", help="Exit with 1 on any attack.")]
LabelledData = Annotated[
    list[Path],
    typer.Argument(
        metavar="DATA...", help="CSV, Parquet or JSON Lines with text, label and optionally form."
    ),
]
Show = Annotated[
    int, typer.Option(min=0, help="List this many alerts. The summary and --json have all.")
]
OutFolder = Annotated[Path, typer.Option("--out", metavar="DIR", help="Where to write the model.")]
Seed = Annotated[int, typer.Option(min=0, max=2**31 - 1, help="The same seed, the same result.")]


@contextmanager
def announcing_compilation() -> Iterator[None]:
    from bartizan.native.cache import kernel_folder
    from bartizan.native.jit import on_first_compile

    def announce() -> None:
        if kernel_folder():
            later = "Later runs reuse them; `bartizan warm` does this ahead of time."
        else:
            later = "No private folder can keep them: set BARTIZAN_CACHE to one."
        err.print(f"Compiling the kernels, which takes up to 20 s. {later}", soft_wrap=True)

    with on_first_compile(announce):
        yield


@contextmanager
def open_detector(
    folder: Path | None, sensitivity: Sensitivity = "default", secrets: list[str] | None = None
) -> Iterator["Detector"]:
    from bartizan import Detector
    from bartizan.detector.model import SHIPPED
    from bartizan.payload.secrets import SECRET_NAMES

    names = (*SECRET_NAMES, *(secrets or ()))
    with announcing_compilation():
        yield Detector.load(folder or SHIPPED, sensitivity=sensitivity, secret_names=names)
