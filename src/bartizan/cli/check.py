"""`bartizan check`"""

import os
import sys
from typing import Annotated, Literal

import typer

from bartizan.cli import options
from bartizan.cli.console import BAD_INPUT, FOUND_ATTACKS, out, warn


def check(
    text: Annotated[str, typer.Argument(metavar="TEXT", help="The input, or - to read it.")],
    form: Annotated[
        Literal["value", "url", "request"],
        typer.Option(help="A parameter's value, a URL, or a raw HTTP request."),
    ] = "value",
    model: options.ModelFolder = None,
    sensitivity: options.Sensitivity = "default",
    secret: options.Secret = None,
    as_json: options.AsJson = False,
    fail_on_alert: options.FailOnAlert = False,
) -> None:
    """Check one input, and highlight the evidence.

    Example: bartizan check --form url '/item?id=1+or+1=1--'
    """
    from bartizan.alerts import ecs
    from bartizan.alerts.terminal import show_finding
    from bartizan.web.payload.fields import MAX_INPUT

    data = sys.stdin.buffer.read(MAX_INPUT + 1) if text == "-" else os.fsencode(text)
    verdict = options.open_detector(model, sensitivity, secret).check(data, form)
    if as_json:
        print(ecs.to_line({"attack": verdict.attack} | ecs.verdict_document(verdict)), end="")
    elif verdict.findings:
        out.print(*map(show_finding, verdict.findings), sep="\n", soft_wrap=True)
    else:
        outcome = "No attack found" if verdict.complete else "Not fully inspected"
        out.print(f"{outcome} (score {verdict.score:.3f})")
    if not verdict.complete:
        warn("part of the input was not read: it is compressed, or past a limit of size or depth")
    if fail_on_alert and verdict.attack:
        raise typer.Exit(FOUND_ATTACKS)
    if not verdict.complete and not verdict.attack:  # a script must not take this for clean
        raise typer.Exit(BAD_INPUT)
