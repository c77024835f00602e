"""Pack samples into batches of graph nodes, all of one size so that JAX compiles only once."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bartizan.learn.web.contexts import Contexts
from bartizan.learn.web.gcn import Graphs
from bartizan.learn.web.rows import BENIGN, LABELS
from bartizan.learn.web.samples import Sample
from bartizan.learn.web.tokenise import Tokens
from bartizan.learn.web.vocabulary import Edges
from bartizan.native.records import Array
from bartizan.web.payload.weights import REACH
from bartizan.web.payload.words import EDGE, GRAMS, NUMBER

NO_SAMPLE = -1
# Without its one telling word, such an attack is an ordinary path or host. So it loses none.
_IN_ONE_WORD = LABELS.index("probe"), LABELS.index("ssrf")


class Batch(NamedTuple):
    """The graphs of many samples, and their labels, for one training step."""

    graphs: Graphs
    labels: Array  # (most samples,) indices into LABELS, then NO_SAMPLE


def _ranges(starts: Array, lengths: Array) -> Array:
    """Concatenate `arange(start, start + length)` for each pair."""
    offsets = np.repeat(starts - (lengths.cumsum() - lengths), lengths)
    positions: Array = offsets + np.arange(lengths.sum())
    return positions


def _borrow_numbers(
    ids: Array, is_number: Array, labels: Array, random: np.random.Generator
) -> None:
    """Give attacks the numbers of benign text, since their values matter only in an address."""
    is_benign = labels == LABELS.index(BENIGN)
    borrows = is_number & ~is_benign & (labels != LABELS.index("ssrf"))
    if len(lent := ids[is_number & is_benign]):
        ids[borrows] = random.choice(lent, borrows.sum())


class BatchPacker:
    """Lays tokenised samples end to end to fill batches.

    `tokens` and `ids` hold the words of each sample's fields, in order.
    """

    def __init__(
        self,
        samples: Sequence[Sample],
        tokens: Tokens,
        ids: Array,
        edges: Edges,
        window: int,
        contexts: Contexts | None = None,
    ) -> None:
        self._contexts = contexts
        self._tokens, self._ids, self._edges, self._window = tokens, ids, edges, window
        self._labels = np.array([LABELS.index(sample.label) for sample in samples])
        self._field_counts = np.array([len(sample.fields) for sample in samples])
        self._first_fields = self._field_counts.cumsum() - self._field_counts
        self.nodes = np.add.reduceat(tokens.lengths + REACH, self._first_fields)
        self.is_empty = self.nodes == REACH * self._field_counts

    def batches(
        self, order: Array, size: int, word_dropout: float, random: np.random.Generator
    ) -> Iterator[Batch]:
        """Pack the samples in the given order. None of them may be longer than a batch."""
        ends, first = self.nodes[order].cumsum(), 0
        while first < len(order):
            room = ends[first] - self.nodes[order[first]] + size - REACH
            after = int(np.searchsorted(ends, room, side="right"))
            yield self._pack(order[first:after], size, word_dropout, random)
            first = after

    def _pack(
        self, chosen: Array, size: int, word_dropout: float, random: np.random.Generator
    ) -> Batch:
        counts = self._field_counts[chosen]
        fields = _ranges(self._first_fields[chosen], counts)
        lengths = self._tokens.lengths[fields]
        positions = _ranges(self._tokens.starts[fields], lengths)
        nodes = _ranges((lengths + REACH).cumsum() - lengths, lengths)
        words = self._tokens.words[positions]

        ids, grams = np.full(size, EDGE, np.int32), np.zeros((size, GRAMS), np.int32)
        luck, known = random.random(len(nodes)), self._ids[positions]
        if word_dropout:
            word_labels = np.repeat(np.repeat(self._labels[chosen], counts), lengths)
            _borrow_numbers(known, words["shape"] == NUMBER, word_labels, random)
            luck[np.isin(word_labels, _IN_ONE_WORD)] = 1
        ids[nodes] = np.where(luck < word_dropout, words["shape"], known)
        grams[nodes] = words["grams"] * (luck >= word_dropout / 2)[:, None]
        contexts = np.zeros(size, np.int32)
        if self._contexts:
            contexts[nodes] = np.repeat(self._contexts.draw(fields, random), lengths)
        samples, field_of = np.full((2, size), NO_SAMPLE, np.int32)
        samples[nodes] = np.repeat(np.repeat(np.arange(len(chosen)), counts), lengths)
        field_of[nodes] = np.repeat(np.arange(len(fields)), lengths)
        labels = np.full(size // (REACH + 1), NO_SAMPLE, np.int32)
        labels[: len(chosen)] = self._labels[chosen]
        return Batch(Graphs(ids, grams, contexts, self._link(ids, field_of), samples), labels)

    def _link(self, ids: Array, field_of: Array) -> Array:
        pmi = np.zeros((self._window - 1, len(ids)), np.float32)
        for distance in range(1, self._window):
            together = (field_of[distance:] == field_of[:-distance]) & (field_of[distance:] >= 0)
            (left,) = np.nonzero(together)
            pmi[distance - 1, left + distance] = self._edges.between(
                ids[left], ids[left + distance]
            )
        return pmi
