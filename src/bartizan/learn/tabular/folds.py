"""Folds that keep each class's share, and keep copies of a row together."""

import numpy as np
import polars as pl

from bartizan.native.records import Array


def group_copies(features: pl.DataFrame) -> Array:
    """Give the same number to rows whose features are equal at the precision that models read.

    Otherwise a model could be tested on rows that it has memorised.
    """
    read = features.with_columns(pl.col(pl.Float64).cast(pl.Float32))
    read = read.with_columns(pl.when(pl.col(pl.Float32).is_finite()).then(pl.col(pl.Float32)))
    return read.select(pl.struct(pl.all()).rank("dense") - 1).to_series().to_numpy()


def group_labels(groups: Array, labels: Array) -> Array:
    """The class of each group. Where its rows disagree, that is the rarest of their classes."""
    order = np.argsort(-np.bincount(labels)[labels], kind="stable")
    of_group = np.full(groups.max() + 1, -1)
    of_group[groups[order]] = labels[order]
    return of_group


def assign_folds(groups: Array, labels: Array, folds: int, random: np.random.Generator) -> Array:
    """Deal each class's groups out in turn, and return each row's fold."""
    of_group, sizes = group_labels(groups, labels), np.bincount(groups)
    shuffled = random.permutation(len(of_group))
    # Groups of like size are dealt together, so that folds come out alike in rows too.
    order = shuffled[np.lexsort((np.log2(sizes[shuffled] + 1).astype(int), of_group[shuffled]))]
    fold_of_group = np.empty(len(order), int)
    fold_of_group[order] = np.arange(len(order)) % folds
    return fold_of_group[groups]
