"""From labelled rows to a model with thresholds."""

import zlib
from collections import deque
from random import Random

import msgspec
import numpy as np
import polars as pl
from scipy.special import expit, logit

from bartizan import __version__
from bartizan.detector import Detector
from bartizan.detector.model import EVEN_ODDS, Card, Model, Thresholds
from bartizan.errors import InputError
from bartizan.learn.loop import Report
from bartizan.learn.payload.augment import crop_long_benign, variants
from bartizan.learn.payload.evaluate import Evaluation, check_rows, summarise
from bartizan.learn.payload.fitting import fit_epochs
from bartizan.learn.payload.generate import generate_rows
from bartizan.learn.payload.presets import PRESETS, Preset
from bartizan.learn.payload.rows import ANY_ATTACK, BENIGN
from bartizan.learn.payload.samples import Sample, distinct_fields, whole_rows

_VALIDATION_SHARE = 0.15
_MIN_ROWS = 20
_GENERATED_PER_ROW = 0.5
_COMMON_WORDS = 2000
_MIN_GENERATED = 20_000
# For each sensitivity: the share of benign validation rows that may alert, and the lowest
# threshold. The floor matters when those rows are few, or all easy.
_TARGETS = {"low": (0.00005, 0.95), "default": (0.00015, 0.8), "high": (0.0005, 0.5)}
# This share of the sources has no say, or one with attacks among its benign rows would decide.
_NOISY_SOURCES = 0.1
_NEARBY = np.geomspace(0.5, 2, 9)  # so high a quantile rests on few rows; averaging steadies it
_HIGHEST_THRESHOLD = 0.9999


def hold_out(rows: pl.DataFrame, seed: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Split by a hash of the text without case or numbers, so that copies fall on one side."""
    general = rows["text"].str.to_lowercase().str.replace_all(r"\d+", "0")
    hashes = np.array([zlib.crc32(text.encode(), seed) for text in general])
    held = pl.Series(hashes < _VALIDATION_SHARE * 2**32)
    return rows.filter(~held), rows.filter(held)


def _require_both_kinds(rows: pl.DataFrame) -> None:
    distinct = rows.unique("text")
    benign = distinct.filter(label=BENIGN).height
    if min(benign, distinct.height - benign) < _MIN_ROWS:
        raise InputError(
            f"training needs at least {_MIN_ROWS} distinct benign rows and {_MIN_ROWS} attacks "
            f"that the preset can learn; the data has {benign} and {distinct.height - benign}"
        )


def _common_words(rows: pl.DataFrame) -> list[str]:
    texts = rows.filter(label=BENIGN)["text"].str.slice(0, 500).str.to_lowercase()
    words = texts.str.extract_all(r"\b[a-z]{2,12}\b").list.unique().explode().drop_nulls()
    return words.value_counts().top_k(_COMMON_WORDS, by=["count", "text"])["text"].sort().to_list()


def _samples(rows: pl.DataFrame, preset: Preset, seed: int) -> list[Sample]:
    as_paper = preset.architecture.reading == "paper"
    if not preset.enrich:
        return list(whole_rows(rows, as_paper))
    count = max(int(rows.height * _GENERATED_PER_ROW), _MIN_GENERATED)
    rows = pl.concat([rows, generate_rows(count, seed, _common_words(rows)).select(rows.columns)])
    random = Random(seed)
    samples = list(crop_long_benign(distinct_fields(list(whole_rows(rows, as_paper))), random))
    return [*samples, *variants(samples, random)]


def _choose_thresholds(model: Model, validation: pl.DataFrame) -> Thresholds:
    benign = validation.filter(label=BENIGN)
    if benign.is_empty():
        raise InputError("the benign rows are too alike to keep any back for the thresholds")
    checked = check_rows(Detector(model), benign)
    noise = checked.group_by("source").agg(pl.col("attack").is_not_null().mean())
    noisiest = noise.top_k(int(noise.height * _NOISY_SOURCES), by=["attack", "source"])
    scores = checked.join(noisiest, on="source", how="anti")["score"].to_numpy()
    logits = logit(scores.clip(1 - _HIGHEST_THRESHOLD, _HIGHEST_THRESHOLD))
    chosen = {
        sensitivity: max(float(expit(np.quantile(logits, 1 - rate * _NEARBY).mean())), floor)
        for sensitivity, (rate, floor) in _TARGETS.items()
    }
    return Thresholds(**chosen)


def train(
    rows: pl.DataFrame,
    preset_name: str = "default",
    seed: int = 0,
    steps: int | None = None,
    report: Report = lambda *_: None,
) -> tuple[Model, Evaluation]:
    """Train on most of the rows; choose thresholds and measure quality on the rest."""
    preset = PRESETS[preset_name]
    rows = rows.filter(pl.col("label").is_in([*preset.architecture.attacks, ANY_ATTACK, BENIGN]))
    _require_both_kinds(rows)
    training, validation = hold_out(rows, seed)
    report("Reading fields", 0, 1)
    samples = _samples(training, preset, seed)
    report("Reading fields", 1, 1)
    tensors = deque(fit_epochs(samples, preset, seed, steps, report), maxlen=1)[0].export()

    card = Card(preset.architecture, EVEN_ODDS)
    if preset.enrich:
        card = Card(preset.architecture, _choose_thresholds(Model(card, tensors), validation))
    quality = summarise(check_rows(Detector(Model(card, tensors)), validation))
    sources = dict(training["source"].value_counts().sort("source").iter_rows())
    record = {"bartizan": __version__, "preset": preset_name, "seed": seed, "rows": sources}
    quality_record = {"validation": msgspec.to_builtins(quality)}
    return Model(Card(card.settings, card.thresholds, record, quality_record), tensors), quality
