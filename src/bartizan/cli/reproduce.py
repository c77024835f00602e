"""`bartizan reproduce`"""

from importlib import import_module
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
        bool, typer.Option("--quick", help="Few rows and steps: a trial run.")
    ] = False,
    seeds: Annotated[int, typer.Option(min=1, max=100, help="How many, counted from 0.")] = 1,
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
        from bartizan.papers.reproduction import Trial, conduct

        experiment = import_module(f"bartizan.papers.{paper.replace('-', '_')}.experiment").run

    models.require_folder(folder)
    with reporting_stages() as report:
        data_folder = DataFolder(data, report)
        trials = [Trial(data_folder, seed, quick, report) for seed in range(seeds)]
        study, plots = conduct(paper, experiment, trials)
    document = msgspec.json.encode(study)
    record, page = folder / f"{paper}.json", folder / f"{paper}.html"
    folder.mkdir(parents=True, exist_ok=True)
    atomic.write_whole(record, msgspec.json.format(document) + b"\n")
    reproduction_view.write_page(study, plots, page)
    if as_json:
        print(document.decode())
    else:
        reproduction_view.show(study)
    for caveat in reproduction_view.caveats(study):
        warn(caveat)
    say_written(record, page)
