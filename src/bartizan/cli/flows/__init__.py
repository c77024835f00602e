"""`bartizan flows`"""

import typer

from bartizan.cli.flows import baseline, detect, extract, train

app = typer.Typer(no_args_is_help=True, help="Learn from network flow tables, and find attacks.")
for command in (extract.extract, train.train, baseline.baseline, detect.detect):
    app.command()(command)
