"""Fine-tune a trained model to pass some harmless texts, changing as little else as possible.

Only the vectors of words and n-grams change. On generated rows, and on texts that must stay
flagged, the network is held to its earlier scores.
"""

from collections.abc import Sequence
from functools import partial

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax

from bartizan.learn.loop import fit
from bartizan.learn.tabular.adversarial import TrainState, descend
from bartizan.learn.web.batches import NO_SAMPLE, Batch, BatchPacker
from bartizan.learn.web.contexts import Contexts
from bartizan.learn.web.gcn import GCN, read_out
from bartizan.learn.web.generate import generate_rows
from bartizan.learn.web.rows import ANY_ATTACK, BENIGN, LABELS
from bartizan.learn.web.samples import Sample, samples_from_rows
from bartizan.learn.web.tokenise import tokenise
from bartizan.learn.web.vocabulary import Edges, word_ids
from bartizan.web.detector import Detector
from bartizan.web.detector.model import Model
from bartizan.web.payload.inputs import FieldText
from bartizan.web.payload.weights import REACH

_REPLAYED = 20_000
_SHARES = (0.1, 0.1, 0.8)  # of the draws: harmless texts, the site's attacks, generated rows
_DRAWS = 120_000
_BATCH_NODES = 8192
_MARGIN = 2  # in logits: harmless texts go this far below the threshold
_OPTIMISER = optax.adam(1e-3)


def _with_vectors(network: GCN, vectors: tuple[jax.Array, jax.Array]) -> GCN:
    changed: GCN = eqx.tree_at(lambda gcn: (gcn.embeddings, gcn.grams), network, vectors)
    return changed


@jax.jit
def _step(
    original: GCN, threshold: float, state: TrainState, batch: Batch
) -> tuple[TrainState, jax.Array]:
    def logits(network: GCN) -> jax.Array:
        by_class = read_out(network(batch.graphs), batch.graphs.samples, len(batch.labels), "max")
        return by_class.max(axis=1)

    def loss(vectors: tuple[jax.Array, jax.Array]) -> jax.Array:
        now, before = logits(_with_vectors(original, vectors)), logits(original)
        accepting = jax.nn.relu(now - threshold + _MARGIN)
        # Only a move towards the threshold costs anything.
        drifting = jax.nn.relu(jnp.where(before >= threshold, before - now, now - before))
        costs = jnp.where(batch.labels == LABELS.index(BENIGN), accepting, drifting**2)
        return jnp.mean(costs, where=batch.labels != NO_SAMPLE)

    return descend(state, loss, _OPTIMISER)


def fine_tune(
    detector: Detector, harmless: Sequence[FieldText], attacks: Sequence[FieldText], seed: int
) -> Model:
    """Return the detector's model, changed to pass texts like `harmless`."""
    card, tensors, random = detector.model.card, detector.model.tensors, np.random.default_rng(seed)
    generated = samples_from_rows(generate_rows(_REPLAYED, seed), as_paper=False)
    groups = [harmless, attacks, [text for sample in generated for text in sample.fields]]
    texts = [text for group in groups for text in group]
    # The label only tells what is to be accepted from what is to be left as it is.
    labels = [BENIGN] * len(harmless) + [ANY_ATTACK] * (len(texts) - len(harmless))
    samples = [Sample((text,), label, "") for text, label in zip(texts, labels, strict=True)]
    tokens, edges = (
        tokenise([field.text for field in texts], as_paper=False),
        Edges(tensors.pairs, tensors.pmi),
    )
    ids = word_ids(tokens, tensors.vocabulary)
    packer = BatchPacker(
        samples, tokens, ids, edges, card.settings.window, Contexts(samples, tensors.contexts)
    )

    sizes = np.array([len(group) for group in groups])
    chances = np.repeat(_SHARES / sizes.clip(1), sizes)
    chances *= (packer.nodes <= _BATCH_NODES - REACH) & ~packer.is_empty
    order = random.choice(len(samples), _DRAWS, p=chances / chances.sum())
    network = GCN.restore(tensors)
    vectors = network.embeddings, network.grams
    step = partial(_step, network, detector.logit_threshold)
    batches = packer.batches(order, _BATCH_NODES, 0, random)
    state, _ = fit(TrainState.start(vectors, _OPTIMISER), step, batches)
    return Model(
        card,
        _with_vectors(network, state.weights).export(tensors.vocabulary, edges, tensors.contexts),
    )
