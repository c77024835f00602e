"""Fit the network to samples."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

import jax
import numpy as np

from bartizan.learn.loop import OnProgress, fit
from bartizan.learn.web import objective
from bartizan.learn.web.batches import BatchPacker
from bartizan.learn.web.contexts import Contexts, context_keys
from bartizan.learn.web.gcn import GCN
from bartizan.learn.web.presets import GCNPreset
from bartizan.learn.web.rows import BENIGN, GENERATED
from bartizan.learn.web.samples import Sample, draw_chances
from bartizan.learn.web.tokenise import Tokens, tokenise
from bartizan.learn.web.vocabulary import (
    Edges,
    choose_contexts,
    choose_vocabulary,
    count_pmi,
    word_ids,
)
from bartizan.learn.web.word2vec import word2vec
from bartizan.native.records import Array
from bartizan.web.detector.inspector import Inspector
from bartizan.web.payload.inputs import FieldText, pack_fields
from bartizan.web.payload.secrets import Secrets
from bartizan.web.payload.weights import REACH, Tensors, assemble
from bartizan.web.payload.words import SHAPES

_MAX_ENRICHED_NODES = 400
_COUNTED_WORDS = 1_000_000
_OWN_PART = 0.2  # at first, a word is nearly its shape
_RARELY = 0.02  # the factor for an attack whose payload is not yet known to be in any one field
# Between these logits a sample counts as hard. Thresholds lie above 0, so attacks need more room.
_SURELY_BENIGN, _SURELY_ATTACK = -4, 5.5


class Checkpoint(NamedTuple):
    """The network at one point in training, with its vocabulary, edges and contexts."""

    network: GCN
    vocabulary: Array
    edges: Edges
    contexts: Array

    def export(self) -> Tensors:
        return self.network.export(self.vocabulary, self.edges, self.contexts)


class _HardSampleWeights:
    """Hard example mining: how much more or less often to draw each sample in the next epoch.

    Samples that score near the threshold are drawn more often, since the few hard benign fields
    decide the false-alarm rate.

    An attack with several fields is drawn rarely until one of them scores as an attack. Otherwise a
    harmless field, such as the scanner's User-Agent, would be learned instead of the payload.

    Recorded traffic holds some attacks, so a benign sample that scores as an attack is dropped as
    mislabelled. Before the first update, no recorded sample is drawn often enough to be memorised.
    """

    def __init__(
        self, samples: Sequence[Sample], fields: list[FieldText], preset: GCNPreset, draws: Array
    ) -> None:
        """`draws` is how often each sample would be drawn in an epoch."""
        self._preset, self._fields = preset, pack_fields(fields)
        self._counts = np.array([len(sample.fields) for sample in samples])
        self._is_benign = np.array([sample.label == BENIGN for sample in samples])
        self._is_supplied = np.array([sample.source != GENERATED for sample in samples])
        self._is_mislabelled = np.zeros(len(samples), bool)
        is_recorded, once = self._is_benign & self._is_supplied, 1 / draws.clip(1)
        self.factors = np.select([self._counts > 1, is_recorded], [_RARELY, once], 1.0)

    def update(self, tensors: Tensors) -> None:
        data, inputs = self._fields
        Inspector(assemble(self._preset.architecture, tensors), Secrets()).inspect(data, inputs)
        firsts = self._counts.cumsum() - self._counts
        self.factors = self._weigh(np.maximum.reduceat(inputs["logit"], firsts))

    def _weigh(self, logits: Array) -> Array:
        is_benign, is_supplied = self._is_benign, self._is_supplied
        self._is_mislabelled |= is_benign & is_supplied & (logits > self._preset.mislabelled_from)
        is_near = np.where(is_benign, logits > _SURELY_BENIGN, logits < _SURELY_ATTACK)
        is_unclear = (self._counts > 1) & (logits < 0)
        # Supplied attacks are never drawn more for being missed: many are not attacks at all.
        boost = self._preset.hard_boost
        boosts = np.select([is_benign, is_supplied], [boost, 1], max(boost / 2, 1))
        return np.select([self._is_mislabelled, is_unclear, is_near], [0, _RARELY, boosts], 1.0)


def _subsample(tokens: Tokens, ids: Array, random: np.random.Generator) -> tuple[Tokens, Array]:
    """Keep random fields with about `_COUNTED_WORDS` words at most, since pairs take much
    memory."""
    kept = random.random(len(tokens.lengths)) * len(ids) < _COUNTED_WORDS
    lengths, words = tokens.lengths[kept], np.repeat(kept, tokens.lengths)
    return Tokens(tokens.words[words], lengths.cumsum() - lengths, lengths), ids[words]


def fit_epochs(
    samples: Sequence[Sample], preset: GCNPreset, seed: int, steps: int | None, progress: OnProgress
) -> Iterator[Checkpoint]:
    """Train a network, and yield it before the first epoch and after each one."""
    random, architecture = np.random.default_rng(seed), preset.architecture
    progress("Counting words", 0, 1)
    fields = [field for sample in samples for field in sample.fields]
    tokens = tokenise([field.text for field in fields], architecture.reading == "paper")
    chances = draw_chances(samples) if preset.enrich else np.full(len(samples), 1 / len(samples))
    field_chances = np.repeat(chances, [len(sample.fields) for sample in samples])
    vocabulary = choose_vocabulary(tokens, field_chances, preset.vocabulary, preset.min_count)
    ids = word_ids(tokens, vocabulary)
    counted = _subsample(tokens, ids, random)
    edges = count_pmi(*counted, architecture.window, preset.min_count, preset.max_edges)
    shape = SHAPES + len(vocabulary), preset.features
    if preset.embeddings == "word2vec":
        shapes, embeddings = None, word2vec(tokens, ids, *shape, seed)
    else:
        embeddings = random.normal(0, 0.3, shape).astype(np.float32)
        embeddings[SHAPES:] *= _OWN_PART
        shapes = np.zeros(shape[0], np.int32)
        shapes[ids] = tokens.words["shape"]
    progress("Counting words", 1, 1)

    known = choose_contexts(context_keys(samples), field_chances, preset.contexts, preset.min_count)
    contexts = Contexts(samples, known)
    contexts.lend(field_chances, random)
    packer = BatchPacker(samples, tokens, ids, edges, architecture.window, contexts)
    longest = _MAX_ENRICHED_NODES if preset.enrich else preset.batch_nodes - REACH
    chances *= (packer.nodes <= longest) & ~packer.is_empty
    chances /= chances.sum()
    nodes = chances @ packer.nodes
    if steps is None:
        for_all_epochs = int(preset.epochs * len(samples) * nodes / preset.batch_nodes)
        steps = min(max(for_all_epochs, preset.min_steps), preset.max_steps)
    draws = int(steps / preset.epochs * preset.batch_nodes / nodes)

    network = GCN(
        embeddings,
        preset.width,
        preset.neighbours,
        preset.grams,
        len(known),
        shapes,
        key=jax.random.key(seed),
    )
    state, step = objective.prepare(network, preset, steps)
    done, hard_samples = count(1), _HardSampleWeights(samples, fields, preset, chances * draws)
    for epoch in range(preset.epochs):
        yield (latest := Checkpoint(state[0], vocabulary, edges, known))
        if preset.enrich:
            if epoch:
                hard_samples.update(latest.export())
            weights = chances * hard_samples.factors
            order = random.choice(len(samples), draws, p=weights / weights.sum())
        else:
            order = np.resize(random.permutation(np.flatnonzero(chances)), draws)
        batches = packer.batches(order, preset.batch_nodes, preset.word_dropout, random)
        state, _ = fit(state, step, batches, lambda: progress("Training", next(done), steps))
    progress("Training", steps, steps)
    yield Checkpoint(state[0], vocabulary, edges, known)
