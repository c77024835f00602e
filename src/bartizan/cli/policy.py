"""`bartizan policy`"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bartizan.alerts.escape import printable
from bartizan.alerts.wording import counted
from bartizan.cli import options
from bartizan.cli.console import err, out, warn

if TYPE_CHECKING:
    from bartizan.web.suggest.suggestions import Advice

_MAX_DECLINED = 20

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    help="Write and check a policy.\n\nExample: bartizan policy check policy.toml",
)


def show_advice(advice: "Advice") -> None:
    """Write the exclusions to standard output, and what was declined to standard error."""
    sys.stdout.flush()
    # Each starts on a new line, as the file that it is appended to may not end with one.
    toml = "".join(f"\n{one.to_toml()}\n" for one in advice.suggestions)
    sys.stdout.buffer.write(toml.encode())
    sys.stdout.flush()
    for declined in advice.declined[:_MAX_DECLINED]:
        err.print(printable(f"Not proposed: {declined}."), soft_wrap=True)
    if unlisted := advice.declined[_MAX_DECLINED:]:
        err.print(f"Not proposed: {counted(len(unlisted), 'rarer field')}.")


@app.command()
def suggest(
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="ALERTS...", help="A guard's alerts, `scan --json` output, access logs, or -."
        ),
    ],
    config: options.Config = None,
    format: options.Format = None,
) -> None:
    """Print exclusions for what ordinary users keep tripping over.

    Example: bartizan policy suggest alerts.jsonl --config policy.toml >> policy.toml
    """
    from bartizan.web.logs.sources import find_logs
    from bartizan.web.policy.policy import Policy
    from bartizan.web.scan.scanner import Scanner
    from bartizan.web.suggest.suggestions import suggest as advise
    from bartizan.web.suggest.traffic import Traffic
    from bartizan.web.suggest.witnesses import LONG_ENOUGH, span

    logs, policy = find_logs(files, format), Policy.read(config)
    traffic = Traffic(Scanner(policy.open_detector(), policy))
    for log in logs:
        traffic.read(log)
    for name, count in traffic.damaged.items():
        warn(f"{name} has {counted(count, 'alert')} that could not be read")
    show_advice(advice := advise(traffic, policy))
    proposed = counted(len(advice.suggestions), "exclusion")
    err.print(f"Read {counted(len(traffic.alerts), 'alert')}, and proposed {proposed}.")
    if advice.suggestions and span(traffic.alerts) < LONG_ENOUGH:
        warn("the alerts span under an hour, too little to tell steady use from a planted burst")
    if len(traffic.alerts) > 1 and len({alert.client for alert in traffic.alerts}) == 1:
        warn("all alerts name one client. If it is your proxy, list it under trusted_proxies")


@app.command()
def check(file: Annotated[Path, typer.Argument(metavar="FILE", help="A policy in TOML.")]) -> None:
    """Name the line of a policy's fault, and warn of exclusions that turn off too much.

    Example: bartizan policy check policy.toml
    """
    from bartizan.web.policy.check import check_policy

    warnings = check_policy(file)
    for warning in warnings:
        warn(warning)
    remark = f", with {counted(len(warnings), 'warning')}" * bool(warnings)
    out.print(printable(f"{file} is valid{remark}."), soft_wrap=True)
