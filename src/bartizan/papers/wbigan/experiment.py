"""The paper's table 1 and figures 5 to 7, and the same on tasks that look for attacks."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from bartizan.learn.tabular.bigan.thresholds import by_known_intrusions
from bartizan.native.records import Array
from bartizan.papers.measures import rates, timed
from bartizan.papers.reproduction import Figures, Table, Trial
from bartizan.papers.wbigan.methods import CONTENDERS, Method
from bartizan.papers.wbigan.tasks import Task, read_tasks
from bartizan.tabular.metrics import sweep_thresholds

_CONTAMINATIONS = (20, 10, 5, 1)  # percent
_MEASURES = ("Precision", "Recall", "F1")
_RULES = {"top share": "flagging the top share", "known": "with a threshold from known anomalies"}
_KNOWN_ROWS = 2000


@dataclass(frozen=True)
class _Outcome:
    usual: Array  # the scores of the test rows
    odd: Array
    threshold: float
    times: Figures

    def _mixed(self, percent: int) -> tuple[Array, Array]:
        """The largest test set with this share of anomalies: its scores, and which are those."""
        odds = percent / (100 - percent)
        odd = self.odd[: max(round(len(self.usual) * odds), 1)]
        usual = self.usual[: round(len(odd) / odds)]
        return np.append(usual, odd), np.arange(len(usual) + len(odd)) >= len(usual)

    def measure(self, rule: str, percent: int) -> Figures:
        scores, is_odd = self._mixed(percent)
        if rule == "known":
            return rates(scores >= self.threshold, is_odd, _MEASURES)
        # Exactly that many are flagged. Ties go to the usual rows, so they flatter no detector.
        flagged = np.isin(
            np.arange(len(scores)), np.argsort(-scores, kind="stable")[: is_odd.sum()]
        )
        return rates(flagged, is_odd, _MEASURES)

    def summary(self) -> Figures:
        percent = _CONTAMINATIONS[0]
        by_threshold = {f"{name}, known": x for name, x in self.measure("known", percent).items()}
        auc = 100 * sweep_thresholds(*self._mixed(percent)).roc_auc
        return {
            "ROC AUC": auc,
            "F1, top 20%": self.measure("top share", percent)["F1"],
        } | by_threshold


def _sizes(trial: Trial) -> tuple[int, int]:
    """The most rows for slow detectors, and for the others."""
    return trial.pick((8000, 10**9), (1000, 10_000))


def _run(contender: Method, task: Task, trial: Trial) -> _Outcome:
    few, many = _sizes(trial)
    training = task.known.usual.head(few if contender.learns_slowly else many)
    score, training_seconds = timed(partial(contender.fit, training, trial))
    threshold = by_known_intrusions(*map(score, task.known.head(_KNOWN_ROWS)))
    test = task.test.head(few if contender.scores_slowly else many)
    scores, seconds = timed(partial(score, pl.concat(test)))
    times = {"Training, s": training_seconds, "Scoring a row, µs": seconds / len(scores) * 1e6}
    return _Outcome(scores[: test.usual.height], scores[test.usual.height :], threshold, times)


def _by_contamination(task: Task, outcomes: Mapping[str, _Outcome]) -> Iterator[Table]:
    same = "As many rows are flagged as are anomalous, so precision and recall equal F1."
    tables = [("top share", "F1", same), *(("known", measure, "") for measure in _MEASURES)]
    for rule, measure, note in tables:
        figures = {
            name: {str(share): outcome.measure(rule, share)[measure] for share in _CONTAMINATIONS}
            for name, outcome in outcomes.items()
        }
        title = f"{task.name}: {measure} {_RULES[rule]}"
        yield Table(title, note, figures, axis="percent anomalous")


def run(trial: Trial) -> Iterator[Table]:
    tasks, few = read_tasks(trial.data_folder, trial.seed), _sizes(trial)[0]
    method = (
        "A fifth of the test rows are anomalies. The known threshold is set on training rows and "
        f"anomalies from their half. Robust covariance and the SVM learn from up to {few:,} rows; "
        f"AnoGAN and the SVM score up to {few:,} normal test rows."
    )
    for task in tasks:
        names = trial.track(task.name, list(CONTENDERS))
        outcomes = {name: _run(CONTENDERS[name], task, trial) for name in names}
        figures = {name: outcome.summary() for name, outcome in outcomes.items()}
        yield Table(task.name, f"{task.note} {method}", figures)
        if task is tasks[0]:
            yield from _by_contamination(task, outcomes)
            note = "From the table, so with scaling. Training includes compilation."
            times = {name: outcome.times for name, outcome in outcomes.items()}
            yield Table(f"{task.name}: times", note, times, unit="")
