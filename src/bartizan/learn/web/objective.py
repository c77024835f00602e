"""The loss function, the optimiser, and one training step."""

from collections.abc import Callable
from typing import TypeAlias

import equinox as eqx
import jax
import jax.numpy as jnp
import optax

from bartizan.learn.web.batches import NO_SAMPLE, Batch
from bartizan.learn.web.gcn import GCN, read_out
from bartizan.learn.web.presets import GCNPreset
from bartizan.learn.web.rows import BENIGN, LABELS
from bartizan.web.payload.weights import ATTACKS, CLASSES, NEVER, Architecture

State: TypeAlias = tuple[GCN, optax.OptState]

_CLASSIFICATION_WEIGHT = 0.3


def _loss(network: GCN, batch: Batch, architecture: Architecture) -> jax.Array:
    """Cross-entropy of attack against benign, plus that of the class where it is known."""
    labels = jnp.asarray(batch.labels)
    logits = read_out(
        network(batch.graphs), batch.graphs.samples, len(labels), architecture.readout
    )
    logits = jnp.where(jnp.array([name in architecture.attacks for name in ATTACKS]), logits, NEVER)
    is_attack = labels != LABELS.index(BENIGN)
    detection = optax.sigmoid_binary_cross_entropy(logits.max(axis=1), is_attack)
    classification = -(jax.nn.log_softmax(logits) * jax.nn.one_hot(labels, CLASSES)).sum(axis=1)
    return jnp.mean(detection + _CLASSIFICATION_WEIGHT * classification, where=labels != NO_SAMPLE)


def _optimiser(preset: GCNPreset, steps: int) -> optax.GradientTransformation:
    schedule = optax.warmup_cosine_decay_schedule(0, preset.learning_rate, steps // 30, steps + 1)
    if not preset.enrich:
        return optax.adam(schedule)
    return optax.chain(
        optax.clip_by_global_norm(1), optax.adamw(schedule, weight_decay=preset.weight_decay)
    )


def prepare(
    network: GCN, preset: GCNPreset, steps: int
) -> tuple[State, Callable[[State, Batch], tuple[State, jax.Array]]]:
    """Return the first state, and the compiled step."""
    optimiser = _optimiser(preset, steps)
    learned = jax.tree.map(eqx.is_inexact_array, network)
    learned = eqx.tree_at(lambda gcn: gcn.embeddings, learned, preset.embeddings == "learned")

    @jax.jit
    def step(state: State, batch: Batch) -> tuple[State, jax.Array]:
        weights, frozen = eqx.partition(state[0], learned)
        loss, gradients = jax.value_and_grad(
            lambda weights: _loss(eqx.combine(weights, frozen), batch, preset.architecture)
        )(weights)
        updates, optimiser_state = optimiser.update(gradients, state[1], weights)
        return (eqx.apply_updates(state[0], updates), optimiser_state), loss

    return (network, optimiser.init(eqx.filter(network, learned))), step
