"""Every detector of the comparison, trained on the same URLs and called in the same way."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import polars as pl

from bartizan.learn.web.fitting import Checkpoint, fit_epochs
from bartizan.learn.web.presets import PRESETS
from bartizan.learn.web.samples import samples_from_rows
from bartizan.learn.web.train import train
from bartizan.native.records import Array
from bartizan.papers.gcnxss.baselines import BASELINES, SLOW, features
from bartizan.papers.gcnxss.lstm import DeepXSS
from bartizan.papers.gcnxss.urls import for_training, has_query
from bartizan.papers.reproduction import RunContext
from bartizan.web.detector import Detector
from bartizan.web.detector.model import EVEN_ODDS, Card, Model

GCNXSS = "GCNXSS, paper preset"
PAPER = PRESETS["paper"]


@dataclass(frozen=True)
class TimedDetector:
    """A trained detector in two timed steps: `prepare` makes its inputs, and `flag` decides."""

    flag: Callable[[Any], Array]
    prepare: Callable[[pl.Series], Any] = pl.Series.to_list

    def __call__(self, texts: pl.Series) -> Array:
        return self.flag(self.prepare(texts))


def _from_model(model: Model) -> TimedDetector:
    detector = Detector(model)
    return TimedDetector(
        lambda texts: detector.check_urls(texts)["attack"].is_not_null().to_numpy()
    )


def from_checkpoint(checkpoint: Checkpoint) -> TimedDetector:
    return _from_model(Model(Card(PAPER.architecture, EVEN_ODDS), checkpoint.export()))


def fit_paper(urls: pl.DataFrame, context: RunContext, stage: str) -> list[Checkpoint]:
    """Train GCNXSS, and return it before the first epoch and after each one."""
    samples = list(samples_from_rows(for_training(urls), as_paper=True))
    epochs = fit_epochs(samples, PAPER, context.seed, None, lambda *_: None)
    return [next(epochs) for _ in context.track(stage, range(PAPER.epochs + 1))]


def slow_rows(context: RunContext) -> int:
    """How many rows the slow methods learn from."""
    return context.pick(20_000, 1500)


def fit_methods(
    final: Checkpoint, urls: pl.DataFrame, context: RunContext, stage: str
) -> dict[str, TimedDetector]:
    """Train the detectors that GCNXSS is compared with, and return them after GCNXSS itself.

    `final` is the trained GCNXSS. `urls` must be in random order, since slow methods learn from
    the first rows only.
    """
    sample = urls.head(slow_rows(context))

    def default() -> TimedDetector:
        steps = context.pick(None, PRESETS["default"].min_steps)
        return _from_model(train(for_training(urls), seed=context.seed, steps=steps)[0])

    def lstm() -> TimedDetector:
        model = DeepXSS.train(sample, context.pick(800, 60), context.seed)
        return TimedDetector(model.flag, model.prepare)

    def classical(name: str) -> TimedDetector:
        rows = sample if name in SLOW else urls
        model = BASELINES[name](context.seed).fit(features(rows["text"]), rows["attack"])
        return TimedDetector(model.predict, features)

    networks = {"GCN, default preset": default, "DeepXSS LSTM": lstm}
    methods = {GCNXSS: from_checkpoint(final)}
    for name in context.track(stage, [*networks, *BASELINES]):
        methods[name] = networks[name]() if name in networks else classical(name)
    rule = TimedDetector(lambda texts: has_query(texts).to_numpy(), pl.Series)
    return methods | {"Has a ?": rule}
