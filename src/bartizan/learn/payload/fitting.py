"""Fit the network to samples."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

import jax
import numpy as np

from bartizan.detector.inspector import Inspector
from bartizan.learn.loop import Report, fit
from bartizan.learn.payload import objective
from bartizan.learn.payload.batches import Packer
from bartizan.learn.payload.gcn import GCN
from bartizan.learn.payload.presets import Preset
from bartizan.learn.payload.reading import tokenise
from bartizan.learn.payload.rows import BENIGN
from bartizan.learn.payload.samples import Sample, balance
from bartizan.learn.payload.vocabulary import Edges, choose_vocabulary, count_pmi, word_ids
from bartizan.learn.payload.word2vec import word2vec
from bartizan.native.records import Array
from bartizan.payload.fields import Kind
from bartizan.payload.inputs import pack
from bartizan.payload.network import REACH, Architecture, Tensors, assemble
from bartizan.payload.secrets import Secrets
from bartizan.payload.words import SHAPES

_MAX_ENRICHED_NODES = 400
_WARM_EPOCHS = 2
_WAITING = 0.02
_HARD_BOOST = 12
_HARD_FROM = -4  # the logit from which a benign sample counts as nearly mistaken


class Checkpoint(NamedTuple):
    network: GCN
    vocabulary: Array
    edges: Edges

    def export(self) -> Tensors:
        return self.network.export(self.vocabulary, self.edges)


def _emphasis(
    samples: Sequence[Sample], architecture: Architecture, tensors: Tensors | None
) -> Array:
    """How much more or less often to draw each sample, given the network so far.

    Few benign fields are hard, and they decide the false-alarm rate. An attack of several fields
    waits until one of them looks the part, or a harmless one, such as the scanner's User-Agent,
    would be learned in its place.
    """
    counts = np.array([len(sample.fields) for sample in samples])
    logits = np.full(len(samples), -np.inf)
    if tensors:
        data, inputs = pack(
            [field for sample in samples for field in sample.fields], Kind.TEXT.value
        )
        Inspector(assemble(architecture, tensors), Secrets()).inspect(data, inputs)
        logits = np.maximum.reduceat(inputs["logit"], counts.cumsum() - counts)
    is_hard = np.array([sample.label == BENIGN for sample in samples]) & (logits > _HARD_FROM)
    return np.select([is_hard, (counts > 1) & (logits < 0)], [_HARD_BOOST, _WAITING], 1.0)


def fit_epochs(
    samples: Sequence[Sample], preset: Preset, seed: int, steps: int | None, report: Report
) -> Iterator[Checkpoint]:
    """Yield the network before any training, and after each epoch."""
    random, architecture = np.random.default_rng(seed), preset.architecture
    report("Counting words", 0, 1)
    fields = [field for sample in samples for field in sample.fields]
    sentences = tokenise(fields, architecture.reading == "paper")
    chances = balance(samples) if preset.enrich else np.full(len(samples), 1 / len(samples))
    field_chances = np.repeat(chances, [len(sample.fields) for sample in samples])
    vocabulary = choose_vocabulary(sentences, field_chances, preset.vocabulary, preset.min_count)
    ids = word_ids(sentences, vocabulary)
    edges = count_pmi(sentences, ids, architecture.window, preset.min_count, preset.max_edges)
    shape = SHAPES + len(vocabulary), preset.features
    if preset.embeddings == "word2vec":
        embeddings = word2vec(sentences, ids, *shape, seed)
    else:
        embeddings = random.normal(0, 0.3, shape).astype(np.float32)
    report("Counting words", 1, 1)

    packer = Packer(samples, sentences, ids, edges, architecture.window)
    longest = _MAX_ENRICHED_NODES if preset.enrich else preset.batch_nodes - REACH
    chances *= (packer.nodes <= longest) & ~packer.is_empty
    chances /= chances.sum()
    nodes = chances @ packer.nodes
    if steps is None:
        steps = max(
            int(preset.epochs * len(samples) * nodes / preset.batch_nodes), preset.min_steps
        )
    draws = int(steps / preset.epochs * preset.batch_nodes / nodes)

    network = GCN(
        embeddings, preset.width, preset.neighbours, preset.grams, key=jax.random.key(seed)
    )
    state, step = objective.prepare(network, preset, steps)
    done = count(1)
    for epoch in range(preset.epochs):
        yield (latest := Checkpoint(state[0], vocabulary, edges))
        if preset.enrich:
            tensors = latest.export() if epoch >= _WARM_EPOCHS else None
            weights = chances * _emphasis(samples, architecture, tensors)
            order = random.choice(len(samples), draws, p=weights / weights.sum())
        else:
            order = np.resize(random.permutation(np.flatnonzero(chances)), draws)
        batches = packer.batches(order, preset.batch_nodes, preset.word_dropout, random)
        state, _ = fit(state, step, batches, lambda: report("Training", next(done), steps))
    report("Training", steps, steps)
    yield Checkpoint(state[0], vocabulary, edges)
