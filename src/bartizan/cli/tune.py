"""`bartizan tune`"""

from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer

from bartizan.alerts.escape import shorten
from bartizan.alerts.wording import counted
from bartizan.cli import options
from bartizan.cli.console import needing_extra, out, reporting_stages
from bartizan.cli.policy import show_advice

if TYPE_CHECKING:
    from bartizan.learn.web.tuning.survey import LogSurvey
    from bartizan.learn.web.tuning.tune import TuningResult
    from bartizan.web.suggest.traffic import Traffic

_EXAMPLES = 10
_MAX_EXAMPLE = 100
_NOTHING_TAUGHT = "No alert is safe to teach as harmless, so no model was written."
_TAUGHT = "Check these. Texts like them now pass in every field:"


def _show(tuned: "TuningResult") -> None:
    from bartizan.alerts.text_table import TextTable

    rows = [[name, f"{one.before:,}", f"{one.after:,}"] for name, one in tuned.changes.items()]
    out.print(TextTable(("Flagged fields", "Before", "After"), rows), "", crop=False)
    findings = tuned.to_review()
    examples = dict.fromkeys(f"{one.field}  {one.evidence or '(secret)'}" for one in findings)
    out.print(_TAUGHT)
    for example in list(examples)[:_EXAMPLES]:
        out.print(f"  {shorten(example, _MAX_EXAMPLE)}", soft_wrap=True)


def _explain(found: "LogSurvey") -> None:
    doubts = Counter(filter(None, found.doubts))
    if doubts:
        out.print("Flagged fields that were not taught as harmless, and why:")
    for doubt, count in doubts.most_common():
        out.print(f"  {count:>6,}  {doubt}", soft_wrap=True)


def _advise(traffic: "Traffic") -> None:
    from bartizan.web.suggest.suggestions import suggest

    advice = suggest(traffic, traffic.scanner.policy)
    if advice.suggestions:
        out.print("\nOrdinary users keep tripping over these fields. To excuse them in the policy:")
    show_advice(advice)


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
        tuned = tune_model(detector, found, seed, progress) if found.false_alarms() else None
    if tuned:
        tuned.model.save(folder)
    out.print(f"{counted(found.alerts, 'alert')} in {counted(found.requests, 'request')}.\n")
    if tuned:
        _show(tuned)
    _explain(found)
    _advise(tuned.remaining if tuned else found.traffic)
    ending = f"Wrote the model to {folder}" if tuned else _NOTHING_TAUGHT
    out.print(f"\n{ending}", soft_wrap=True)
