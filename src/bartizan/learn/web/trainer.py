"""From labelled rows to a network whose scores are not yet calibrated."""

from collections import deque
from dataclasses import dataclass, replace
from random import Random
from typing import Self

import polars as pl

from bartizan.errors import InputError
from bartizan.learn.loop import OnProgress
from bartizan.learn.web.augment import crop_long_benign, mutations, variants
from bartizan.learn.web.fitting import fit_epochs
from bartizan.learn.web.generate import generate_rows
from bartizan.learn.web.presets import PRESETS, GCNPreset
from bartizan.learn.web.rows import ANY_ATTACK, BENIGN
from bartizan.learn.web.samples import Sample, distinct_fields, samples_from_rows
from bartizan.web.detector.model import EVEN_ODDS, Card, Model

_MIN_ROWS = 20
_COMMON_WORDS = 2000


def _common_words(rows: pl.DataFrame) -> list[str]:
    texts = rows.filter(label=BENIGN)["text"].str.slice(0, 500).str.to_lowercase()
    words = texts.str.extract_all(r"\b[a-z]{2,12}\b").list.unique().explode().drop_nulls()
    return words.value_counts().top_k(_COMMON_WORDS, by=["count", "text"])["text"].sort().to_list()


@dataclass(frozen=True)
class Trainer:
    """Trains uncalibrated models with one preset and seed."""

    preset: GCNPreset = PRESETS["default"]
    seed: int = 0
    steps: int | None = None  # by default, as many as the data's size asks for
    progress: OnProgress = lambda *_: None

    def in_stage(self, stage: str) -> Self:
        """A copy that puts `stage` before the names of the stages that it reports."""
        return replace(self, progress=lambda part, *done: self.progress(f"{stage}: {part}", *done))

    def usable_rows(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Keep the rows whose labels the preset knows, or raise `InputError` if too few remain."""
        labels = [*self.preset.architecture.attacks, ANY_ATTACK, BENIGN]
        rows = rows.filter(pl.col("label").is_in(labels))
        distinct = rows.filter(~pl.col("test_only")).unique("text")
        benign = distinct.filter(label=BENIGN).height
        if min(benign, distinct.height - benign) < _MIN_ROWS:
            raise InputError(
                f"training needs at least {_MIN_ROWS} distinct benign rows and {_MIN_ROWS} attacks "
                f"that the preset can learn; the data has {benign} and {distinct.height - benign}"
            )
        return rows

    def fit(self, rows: pl.DataFrame) -> Model:
        self.progress("Reading fields", 0, 1)
        samples = self.samples(rows)
        self.progress("Reading fields", 1, 1)
        (last,) = deque(fit_epochs(samples, self.preset, self.seed, self.steps, self.progress), 1)
        return Model(Card(self.preset.architecture, EVEN_ODDS), last.export())

    def samples(self, rows: pl.DataFrame) -> list[Sample]:
        """Turn rows into samples, adding generated and altered samples if the preset asks."""
        preset, random = self.preset, Random(self.seed)
        rows, as_paper = rows.filter(~pl.col("test_only")), preset.architecture.reading == "paper"
        samples = list(samples_from_rows(rows, as_paper))
        if not preset.enrich:
            return samples
        if preset.generated:
            count = max(int(rows.height * preset.generated), preset.min_generated)
            generated = generate_rows(count, self.seed, _common_words(rows))
            samples += samples_from_rows(generated, as_paper)
        samples = list(crop_long_benign(distinct_fields(samples), random))
        altered = variants(samples, int(len(samples) * preset.variants), random)
        return [*samples, *altered, *mutations(samples, int(len(samples) * preset.mutated), random)]
