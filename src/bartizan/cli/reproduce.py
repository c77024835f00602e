"""`bartizan reproduce`"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from bartizan.cli import options
from bartizan.cli.console import needing_extra, reporting_stages, say_written, warn


def reproduce(
    paper: Annotated[Literal["gcnxss", "cwgan-gp", "wbigan"], typer.Argument(metavar="PAPER")],
    data: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            exists=True,
            file_okay=False,
            help="A folder with the paper's files.  [default: download them once]",
        ),
    ] = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="Use few rows and steps, only to check that it runs.")
    ] = False,
    seeds: Annotated[int, typer.Option(min=1, max=100, help="How many seeds to run, from 0.")] = 1,
    folder: Annotated[
        Path,
        typer.Option(
            "--out",
            metavar="DIR",
            callback=options.as_output,
            help="Where to write PAPER.json and PAPER.html.",
        ),
    ] = Path("reproduced"),
    as_json: options.AsJson = False,
) -> None:
    """Run the experiments of a paper: gcnxss, cwgan-gp or wbigan.

    Example: bartizan reproduce wbigan --seeds 3
    """
    import msgspec

    from bartizan.files import atomic, models

    with needing_extra("train"):
        from bartizan.cli import reproduction_view
        from bartizan.papers.originals import DataFolder
        from bartizan.papers.reproduction import load_experiment, run_seeds

        load_experiment(paper)  # now, so that a missing library is reported as such

    models.require_folder(folder)
    with reporting_stages() as progress:
        reproduction, plots = run_seeds(paper, DataFolder(data, progress), seeds, quick, progress)
    document = msgspec.json.encode(reproduction)
    record, page = folder / f"{paper}.json", folder / f"{paper}.html"
    folder.mkdir(parents=True, exist_ok=True)
    atomic.write_whole(record, msgspec.json.format(document) + b"\n")
    reproduction_view.write_page(reproduction, plots, page)
    if as_json:
        print(document.decode())
    else:
        reproduction_view.show(reproduction)
    for caveat in reproduction.caveats():
        warn(caveat)
    say_written(record, page)
