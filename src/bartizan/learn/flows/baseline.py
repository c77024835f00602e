"""Learn a baseline from tables of any size."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import count

import msgspec
import numpy as np
import polars as pl

from bartizan import __version__
from bartizan.errors import InputError
from bartizan.files.tables.times import parse_times
from bartizan.flows import context
from bartizan.flows.columns import Exporter
from bartizan.flows.dataset import Dataset
from bartizan.learn.loop import OnProgress
from bartizan.learn.tabular.adversarial import ROUNDS_PER_CALL
from bartizan.learn.tabular.bigan.baseline import fit_baseline
from bartizan.learn.tabular.bigan.presets import PRESETS
from bartizan.learn.tabular.bigan.thresholds import ThresholdReport, calibrate, hold_out
from bartizan.native.records import Array
from bartizan.tabular.baseline import Baseline
from bartizan.tabular.labels import is_attack

MIN_ROWS = 100
MAX_ROWS = 250_000
_DATED_SHARE = 0.9


@dataclass(frozen=True)
class BaselineSample:
    """A uniform sample of the ordinary flows in some tables, to learn a baseline from."""

    features: pl.DataFrame
    columns: tuple[str, ...]  # the features, in the first table's order
    times: pl.Series | None
    rows: int  # all the ordinary rows, sampled or not
    labelled_attacks: int  # the rows that were left out
    label: str | None  # the name of the label column
    benign: str | None  # the benign label, if it is not a usual word
    exporter: Exporter | None


def sample_rows(
    batches: Iterable[pl.DataFrame], random: np.random.Generator
) -> tuple[pl.DataFrame, int]:
    """Draw a uniform sample of up to `MAX_ROWS` rows, in their order, and count all the rows.

    Each row gets a random key and the smallest keys are kept, so memory is bounded.
    """
    parts: list[pl.DataFrame] = []
    keys, cutoff, rows = np.zeros(0), 1.0, 0
    for batch in batches:
        drawn, rows = random.random(batch.height), rows + batch.height
        parts.append(batch.filter(drawn <= cutoff))
        keys = np.append(keys, drawn[drawn <= cutoff])
        if len(keys) > 1.5 * MAX_ROWS:
            cutoff = np.partition(keys, MAX_ROWS)[MAX_ROWS]
            parts, keys = [pl.concat(parts).filter(keys <= cutoff).rechunk()], keys[keys <= cutoff]
    if not parts:
        return pl.DataFrame(), 0
    return pl.concat(parts).filter(keys.argsort().argsort() < MAX_ROWS), rows


def sample_ordinary_rows(
    dataset: Dataset, label: str | None, benign: str | None, seed: int, report: OnProgress
) -> BaselineSample:
    """Sample the flows of the tables, leaving out those that a label column calls attacks."""
    time = dataset.tables[0].time_column
    time = time if time and all(table.has(time) for table in dataset.tables) else None
    attacks = 0

    def ordinary(batch: pl.DataFrame) -> pl.DataFrame:
        nonlocal attacks
        kept = batch.filter(~is_attack(batch[label], benign).fill_null(False)) if label else batch
        attacks += batch.height - kept.height
        return kept

    extra = [name for name in (label, time) if name and name not in dataset.roles.features]
    batches = map(ordinary, dataset.batches(extra, report))
    sample, rows = sample_rows(batches, np.random.default_rng(seed))
    if rows < MIN_ROWS:
        hint = f", besides {attacks:,} that {label!r} calls attacks (see --benign)" * bool(attacks)
        raise InputError(
            f"a baseline needs at least {MIN_ROWS} ordinary flows, and has {rows}{hint}"
        )
    times = parse_times(sample[time].cast(pl.String), dataset.tables[0].is_cic) if time else None
    if times is not None and times.count() < _DATED_SHARE * len(times):
        times = None
    first, features = dataset.tables[0], sample[dataset.roles.features]
    columns = tuple(name for name in first.columns if name in dataset.roles.features)
    return BaselineSample(features, columns, times, rows, attacks, label, benign, first.exporter)


def _score_intrusions(model: Baseline, dataset: Dataset, sample: BaselineSample) -> Array:
    """Score every row of the tables, except those that a label column calls benign."""
    scores = [np.zeros(0)]
    for table in dataset.tables:
        labels = [sample.label] if sample.label and table.has(sample.label) else []
        for batch in replace(dataset, tables=[table]).batches(labels):
            wanted = is_attack(batch[labels[0]], sample.benign).fill_null(True) if labels else True
            scores.append(model.score_table(batch.filter(wanted)))
    if not sum(map(len, scores)):
        raise InputError("the tables of known intrusions hold no attack rows")
    return np.concatenate(scores)


def learn_baseline(
    sample: BaselineSample,
    preset_name: str,
    seed: int,
    false_alarm_rate: float,
    intrusions: Dataset | None,
    report: OnProgress,
) -> tuple[Baseline, ThresholdReport]:
    """Train on most of the sample, and set the threshold on the rest."""
    preset, done = PRESETS[preset_name], count(ROUNDS_PER_CALL, ROUNDS_PER_CALL)
    is_held = hold_out(sample.features.height, seed, sample.times)
    report("Training", 0, preset.steps)
    model = fit_baseline(
        sample.features.filter(~is_held),
        preset,
        seed,
        lambda: report("Training", next(done), preset.steps),
        one_sided=context.NAMES,  # every host looks quiet where a capture starts
    )
    known = _score_intrusions(model, intrusions, sample) if intrusions else None
    model, calibration = calibrate(model, sample.features.filter(is_held), false_alarm_rate, known)
    training = {"bartizan": __version__, "preset": preset_name, "seed": seed}
    card = msgspec.structs.replace(
        model.card,
        label=sample.label,
        benign=sample.benign,
        exporter=sample.exporter,
        training=training | {"rows": sample.rows, "held_out": calibration.held_out},
        columns=sample.columns,
    )
    return replace(model, card=card), calibration
