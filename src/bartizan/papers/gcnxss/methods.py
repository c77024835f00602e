"""Every detector of the comparison, trained on the same URLs, behind one face."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl

from bartizan.learn.web.fitting import Checkpoint, fit_epochs
from bartizan.learn.web.presets import PRESETS
from bartizan.learn.web.samples import whole_rows
from bartizan.learn.web.train import train
from bartizan.native.records import Array
from bartizan.papers.gcnxss.baselines import BASELINES, features
from bartizan.papers.gcnxss.lstm import DeepXSS
from bartizan.papers.gcnxss.urls import for_training
from bartizan.papers.reproduction import Trial
from bartizan.web.detector import Detector
from bartizan.web.detector.model import EVEN_ODDS, Card, Model

PAPER = PRESETS["paper"]


@dataclass(frozen=True)
class Method:
    flag: Callable[[Any], Array]
    prepare: Callable[[pl.Series], Any] = pl.Series.to_list

    def __call__(self, texts: pl.Series) -> Array:
        return self.flag(self.prepare(texts))


def _from_model(model: Model) -> Method:
    detector = Detector(model)
    return Method(lambda texts: detector.check_urls(texts)["attack"].is_not_null().to_numpy())


def from_checkpoint(checkpoint: Checkpoint) -> Method:
    return _from_model(Model(Card(PAPER.architecture, EVEN_ODDS), checkpoint.export()))


def fit_paper(urls: pl.DataFrame, trial: Trial, stage: str) -> list[Checkpoint]:
    """The network before training, and after each epoch."""
    samples = list(whole_rows(for_training(urls), as_paper=True))
    epochs = fit_epochs(samples, PAPER, trial.seed, None, lambda *_: None)
    return [next(epochs) for _ in trial.track(stage, range(PAPER.epochs + 1))]


def slow_rows(trial: Trial) -> int:
    return trial.pick(20_000, 1500)


def fit_others(urls: pl.DataFrame, trial: Trial, stage: str) -> Iterator[tuple[str, Method]]:
    """The default preset, the paper's baselines, and a rule. The URLs are in random order."""
    sample = urls.head(slow_rows(trial))

    def default() -> Method:
        steps = trial.pick(None, PRESETS["default"].min_steps)
        return _from_model(train(for_training(urls), seed=trial.seed, steps=steps)[0])

    def lstm() -> Method:
        model = DeepXSS.train(sample, trial.pick(800, 60), trial.seed)
        return Method(model.flag, model.prepare)

    def classical(name: str) -> Method:
        rows = sample if BASELINES[name].is_slow else urls
        model = BASELINES[name].build(trial.seed).fit(features(rows["text"]), rows["attack"])
        return Method(model.predict, features)

    networks = {"GCN, default preset": default, "DeepXSS LSTM": lstm}
    for name in trial.track(stage, [*networks, *BASELINES]):
        yield name, networks[name]() if name in networks else classical(name)
    has_query = Method(lambda texts: texts.str.contains("?", literal=True).to_numpy(), pl.Series)
    yield "Has a ?", has_query
