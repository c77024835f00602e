"""`bartizan tune`"""

from typing import TYPE_CHECKING, Annotated

import typer

from bartizan.alerts.escape import shorten
from bartizan.alerts.wording import counted
from bartizan.cli import options
from bartizan.cli.console import needing_extra, out, reporting_stages

if TYPE_CHECKING:
    from bartizan.learn.web.tuning.tune import TuningResult

_EXAMPLES = 10
_MAX_EXAMPLE = 100
_TAUGHT = "Check these. Texts like them now pass in every field:"


def _show(tuned: "TuningResult") -> None:
    from bartizan.alerts.text_table import TextTable

    rows = [[name, f"{one.before:,}", f"{one.after:,}"] for name, one in tuned.changes.items()]
    out.print(TextTable(("Flagged fields", "Before", "After"), rows), "", crop=False)
    findings = tuned.to_review()
    examples = dict.fromkeys(f"{one.field}  {one.evidence or '(secret)'}" for one in findings)
    out.print(_TAUGHT if examples else "No alert is safe to teach as harmless.")
    for example in list(examples)[:_EXAMPLES]:
        out.print(f"  {shorten(example, _MAX_EXAMPLE)}", soft_wrap=True)
    if tuned.exclusions:
        out.print("\nThese fields seem to carry HTML or code. If they should, add to the policy:")
        for exclusion in tuned.exclusions:
            out.print(f"\n{exclusion.to_toml()}", soft_wrap=True)


def tune(
    files: Annotated[list[str], typer.Argument(metavar="LOG...", help="As for `bartizan scan`.")],
    folder: options.OutFolder,
    model: options.ModelFolder = None,
    sensitivity: options.Sensitivity = "default",
    format: options.Format = None,
    secret: options.Secret = None,
    seed: options.Seed = 0,
) -> None:
    """Lower the false alarms on one site, from its own access logs.

    Example: bartizan tune /var/log/nginx/access.log* --out site-model
    """
    from bartizan.files import models
    from bartizan.learn.web.tuning.survey import survey
    from bartizan.web.logs.sources import find_logs

    with needing_extra("train"):
        from bartizan.learn.web.tuning.tune import tune as tune_model

    models.check_writable(folder)
    logs = find_logs(files, format)
    detector = options.open_detector(model, sensitivity, secret)
    with reporting_stages() as progress:
        progress("Scanning", 0, 1)
        found = survey(detector, logs)
        progress("Scanning", 1, 1)
        tuned = tune_model(detector, found, seed, progress)
    tuned.model.save(folder)
    out.print(f"{counted(found.alerts, 'alert')} in {counted(found.requests, 'request')}.\n")
    _show(tuned)
    out.print(f"\nWrote the model to {folder}", soft_wrap=True)
