"""The vocabulary, and the pointwise mutual information (PMI) of pairs of words."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from bartizan.learn.web.tokenise import Tokens
from bartizan.native.records import Array
from bartizan.web.payload.context import NO_CONTEXT
from bartizan.web.payload.graph import pair_key
from bartizan.web.payload.words import SHAPES


def find_sorted(keys: Array, wanted: Array) -> tuple[Array, Array]:
    """The positions of `wanted` in sorted `keys`, and which of them are really there."""
    positions = np.searchsorted(keys, wanted)
    return positions, np.append(keys, 0)[positions] == wanted


def _field_of_each_word(tokens: Tokens) -> Array:
    return np.repeat(np.arange(len(tokens.lengths), dtype=np.int32), tokens.lengths)


def _heaviest(occurrences: pl.DataFrame, size: int, min_count: int) -> Array:
    counted = (
        occurrences.group_by("key")
        .agg(pl.len(), (pl.col("weight") * 1e12).cast(pl.Int64).sum())  # whole, so sums repeat
        .filter(pl.col("len") >= min_count)
    )
    return np.sort(counted.top_k(size, by=["weight", "key"])["key"].to_numpy())


def choose_vocabulary(tokens: Tokens, weights: Array, size: int, min_fields: int) -> Array:
    """The sorted keys of the words that training will meet most, given each field's weight."""
    fields = _field_of_each_word(tokens)
    words = (
        pl.DataFrame({"key": tokens.words["key"], "field": fields, "weight": weights[fields]})
        .filter(~pl.col("key").is_between(0, SHAPES - 1))  # such a word is its own shape
        .unique(["key", "field"])
    )
    return _heaviest(words, size, min_fields)


def choose_contexts(keys: Array, weights: Array, size: int, min_fields: int) -> Array:
    """The sorted keys of the contexts that training will meet most, given each field's weight."""
    named = pl.DataFrame({"key": keys, "weight": weights}).filter(pl.col("key") != NO_CONTEXT)
    return _heaviest(named, size, min_fields)


def word_ids(tokens: Tokens, vocabulary: Array) -> Array:
    """Each word's id. A word outside the vocabulary gets the id of its shape."""
    positions, known = find_sorted(vocabulary, tokens.words["key"])
    return np.where(known, SHAPES + positions, tokens.words["shape"]).astype(np.int32)


@dataclass(frozen=True)
class Edges:
    """The pairs of words that the graph links, and the weight (PMI) of each link."""

    pairs: Array  # sorted pair keys
    pmi: Array

    def between(self, one: Array, other: Array) -> Array:
        """The weight between each two ids, or 0 where they are not linked."""
        positions, known = find_sorted(self.pairs, pair_key(one.astype(np.int64), other))
        weights: Array = np.append(self.pmi, np.float32(0))[positions] * known
        return weights


def _windows_holding(events: pl.DataFrame) -> pl.DataFrame:
    """Count the windows in which each key occurs at least once.

    An event is an occurrence, with the range of windows that hold it. Ranges of one key overlap
    when it repeats, so each counts only for what the ranges before it left uncovered.
    """
    covered = pl.col("after").cum_max().shift(fill_value=0).over("key")
    fresh = (pl.col("after") - pl.max_horizontal("first", covered)).clip(lower_bound=0)
    ranges = events.sort("first").with_columns(windows=fresh)
    return ranges.group_by("key").agg(pl.col("windows").sum()).sort("key")


def count_pmi(tokens: Tokens, ids: Array, window: int, min_windows: int, most: int) -> Edges:
    """Link the pairs whose PMI, log(p(i, j) / (p(i) p(j))) over sliding windows, is positive.

    A field shorter than the window is one window.
    """
    fields, ids = _field_of_each_word(tokens), ids.astype(np.int64)
    windows = np.maximum(tokens.lengths - window + 1, tokens.lengths > 0)
    place, offset = np.arange(len(ids)) - tokens.starts[fields], windows.cumsum() - windows
    first = (offset[fields] + np.maximum(place - window + 1, 0)).astype(np.int32)
    after = (offset[fields] + np.minimum(place + 1, windows[fields])).astype(np.int32)
    singles = _windows_holding(pl.DataFrame({"key": ids, "first": first, "after": after}))
    alone = np.ones(ids.max() + 1)
    alone[singles["key"]] = singles["windows"]

    events = []
    for distance in range(1, window):
        (left,) = np.nonzero(fields[:-distance] == fields[distance:])
        left = left[ids[left] != ids[left + distance]]
        keys = pair_key(ids[left], ids[left + distance])
        apart = alone[ids[left]] * alone[ids[left + distance]]
        columns = {"key": keys, "first": first[left + distance], "after": after[left]}
        events.append(pl.DataFrame(columns | {"apart": apart}))
    pairs = pl.concat(events)
    edges = (
        _windows_holding(pairs)
        .join(pairs.select("key", "apart").unique("key"), on="key")
        .with_columns(pmi=(pl.col("windows") * float(windows.sum()) / pl.col("apart")).log())
        .filter(pl.col("pmi") > 0, pl.col("windows") >= min_windows)
        .top_k(most, by=["windows", "key"])
        .sort("key")
    )
    return Edges(edges["key"].to_numpy(), edges["pmi"].to_numpy().astype(np.float32))
