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
from bartizan.flows.columns import Dialect
from bartizan.flows.dataset import Dataset
from bartizan.learn.loop import Report
from bartizan.learn.tabular.adversarial import ROUNDS_PER_CALL
from bartizan.learn.tabular.bigan.baseline import fit_baseline
from bartizan.learn.tabular.bigan.presets import PRESETS
from bartizan.learn.tabular.bigan.thresholds import by_known_intrusions, hold_out
from bartizan.native.records import Array
from bartizan.tabular.baseline import Baseline
from bartizan.tabular.labels import is_attack
from bartizan.tabular.metrics import top_share_threshold

MIN_ROWS = 100
MAX_ROWS = 250_000
_DATED_SHARE = 0.9


@dataclass(frozen=True)
class BaselineSample:
    """A uniform sample of the ordinary rows."""

    features: pl.DataFrame
    columns: tuple[str, ...]  # the features, in the first table's order
    times: pl.Series | None
    rows: int
    labelled_attacks: int  # left out
    dialect: Dialect | None


def sample_rows(
    batches: Iterable[pl.DataFrame], random: np.random.Generator
) -> tuple[pl.DataFrame, int]:
    """Keep the rows with the smallest random keys, in their order; also count all rows."""
    parts: list[pl.DataFrame] = []
    keys, bar, rows = np.zeros(0), 1.0, 0
    for batch in batches:
        drawn, rows = random.random(batch.height), rows + batch.height
        parts.append(batch.filter(drawn <= bar))
        keys = np.append(keys, drawn[drawn <= bar])
        if len(keys) > 1.5 * MAX_ROWS:
            bar = np.partition(keys, MAX_ROWS)[MAX_ROWS]
            parts, keys = [pl.concat(parts).filter(keys <= bar).rechunk()], keys[keys <= bar]
    if not parts:
        return pl.DataFrame(), 0
    return pl.concat(parts).filter(keys.argsort().argsort() < MAX_ROWS), rows


def record(
    dataset: Dataset, label: str | None, benign: str | None, seed: int, report: Report
) -> BaselineSample:
    """With a label column, rows that it calls attacks are no part of the baseline."""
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
    is_dated = times is not None and times.count() >= _DATED_SHARE * len(times)
    first, features = dataset.tables[0], sample[dataset.roles.features]
    columns = tuple(name for name in first.columns if name in dataset.roles.features)
    return BaselineSample(
        features, columns, times if is_dated else None, rows, attacks, first.dialect
    )


def _score_intrusions(
    model: Baseline, dataset: Dataset, label: str | None, benign: str | None
) -> Array:
    scores = [np.zeros(0)]
    for table in dataset.tables:
        labels = [label] if label and table.has(label) else []
        for batch in replace(dataset, tables=[table]).batches(labels):
            attacks = (
                batch.filter(is_attack(batch[labels[0]], benign).fill_null(True))
                if labels
                else batch
            )
            scores.append(model.score(model.card.encoder.encode(attacks)))
    if not sum(map(len, scores)):
        raise InputError("the tables of known intrusions hold no attack rows")
    return np.concatenate(scores)


@dataclass(frozen=True)
class Calibration:
    held_out: int
    flagged: int
    intrusions_found: float | None


def learn_baseline(
    recording: BaselineSample,
    preset_name: str,
    seed: int,
    false_alarm_rate: float,
    intrusions: Dataset | None,
    labelling: tuple[str | None, str | None],
    report: Report,
) -> tuple[Baseline, Calibration]:
    preset, done = PRESETS[preset_name], count(ROUNDS_PER_CALL, ROUNDS_PER_CALL)
    is_held = hold_out(recording.features.height, seed, recording.times)
    report("Training", 0, preset.steps)
    model = fit_baseline(
        recording.features.filter(~is_held),
        preset,
        seed,
        lambda: report("Training", next(done), preset.steps),
        one_sided=context.NAMES,  # every host looks quiet where a recording starts
    )
    normal, found = model.score(model.card.encoder.encode(recording.features.filter(is_held))), None
    if intrusions:
        known = _score_intrusions(model, intrusions, *labelling)
        threshold = by_known_intrusions(normal, known)
        found = float((known >= threshold).mean())
    else:
        threshold = top_share_threshold(normal, false_alarm_rate)
    flagged = int((normal >= threshold).sum())
    training = {
        "bartizan": __version__,
        "preset": preset_name,
        "seed": seed,
        "rows": recording.rows,
        "held_out": len(normal),
    }
    card = msgspec.structs.replace(
        model.card,
        threshold=threshold,
        false_alarm_rate=(flagged + 1) / (len(normal) + 1),
        label=labelling[0],
        benign=labelling[1],
        dialect=recording.dialect,
        training=training,
        columns=recording.columns,
    )
    return replace(model, card=card), Calibration(len(normal), flagged, found)
