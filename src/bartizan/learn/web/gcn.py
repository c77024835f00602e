"""The graph network in JAX. `bartizan.web.payload.graph` computes the same for serving.

A batch is one long row of nodes, with empty nodes between fields. Every edge joins two nodes a
fixed distance apart, so a convolution is a sum of shifted copies and needs no scatter.
"""

from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike

from bartizan.learn.web.vocabulary import Edges
from bartizan.native.records import Array
from bartizan.web.payload.weights import CLASSES, NEVER, REACH, RELATIONS, Tensors
from bartizan.web.payload.words import GRAM_BITS, SHAPES


class Graphs(NamedTuple):
    """The word graphs of a batch, as one long row of nodes."""

    ids: ArrayLike  # (nodes,) EDGE between fields
    grams: ArrayLike  # (nodes, GRAMS)
    contexts: ArrayLike  # (nodes,) the context of each node's field
    pmi: ArrayLike  # (window - 1, nodes); [d - 1, n] joins n to n - d
    samples: ArrayLike  # (nodes,) which sample a node belongs to, or -1 between fields


def _shift(nodes: jax.Array, distance: int) -> jax.Array:
    """What node n sees at n - distance. The row starts and ends with empty nodes."""
    return jnp.roll(nodes, distance, axis=0)


def _propagate(nodes: jax.Array, pmi: jax.Array) -> jax.Array:
    """Multiply by the PMI adjacency matrix, with self-loops and symmetric normalisation."""
    linked = (edges + _shift(edges, -d) for d, edges in enumerate(pmi, 1))
    degrees = sum(linked, start=jnp.ones(len(nodes)))
    scales = jax.lax.rsqrt(degrees)[:, None]
    total = nodes = nodes * scales
    for distance, edges in enumerate(pmi[:, :, None], 1):
        total += edges * _shift(nodes, distance) + _shift(edges * nodes, -distance)
    return total * scales


class Convolution(eqx.Module):
    """One graph convolution, over the PMI edges and optionally the neighbouring words."""

    weights: jax.Array  # (inputs, relations, outputs): one for each neighbour's place, then PMI
    bias: jax.Array

    def __init__(self, inputs: int, outputs: int, neighbours: bool, *, key: jax.Array) -> None:
        relations = RELATIONS if neighbours else 1
        weights = jax.random.normal(key, (RELATIONS, inputs, outputs))[-relations:]
        self.weights = weights.swapaxes(0, 1) / (inputs * relations) ** 0.5
        self.bias = jnp.zeros(outputs)

    def __call__(self, nodes: jax.Array, pmi: jax.Array) -> jax.Array:
        inputs, relations, _ = self.weights.shape
        *typed, linked = jnp.split(nodes @ self.weights.reshape(inputs, -1), relations, axis=1)
        messages = (_shift(sent, REACH - relation) for relation, sent in enumerate(typed))
        return sum(messages, start=self.bias + _propagate(linked, pmi))

    def by_relation(self) -> Array:
        """The weights as (inputs, RELATIONS, outputs), with zeros for unused relations."""
        return np.pad(self.weights, ((0, 0), (RELATIONS - self.weights.shape[1], 0), (0, 0)))


class GCN(eqx.Module):
    """The payload network: vectors for words, n-grams and contexts, and two graph convolutions."""

    embeddings: jax.Array
    first: Convolution
    second: Convolution
    grams: jax.Array | None
    contexts: jax.Array
    # Each id's shape. If given, a word learns only how it differs from its shape, so a rare word
    # stays close to an unknown one.
    shapes: jax.Array | None

    def __init__(
        self,
        embeddings: ArrayLike,
        width: int,
        neighbours: bool,
        grams: bool,
        contexts: int,
        shapes: ArrayLike | None = None,
        *,
        key: jax.Array,
    ) -> None:
        first_key, second_key = jax.random.split(key)
        self.embeddings = jnp.asarray(embeddings)
        self.first = Convolution(self.embeddings.shape[1], width, neighbours, key=first_key)
        self.second = Convolution(width, CLASSES, neighbours, key=second_key)
        self.grams = jnp.zeros((1 << GRAM_BITS, width)) if grams else None
        self.contexts = jnp.zeros((1 + contexts, width))
        self.shapes = None if shapes is None else jnp.asarray(shapes)

    @classmethod
    def restore(cls, tensors: Tensors) -> "GCN":
        """Rebuild a trainable network from a stored model. The inverse of `export`."""
        blank = cls(
            tensors.embeddings, len(tensors.first_bias), True, True, 0, key=jax.random.key(0)
        )
        first = tensors.first_weights, tensors.first_bias
        second = tensors.second_weights, tensors.second_bias
        leaves = map(
            jnp.asarray,
            (tensors.embeddings, *first, *second, tensors.grams, tensors.context_vectors),
        )
        network: GCN = jax.tree.unflatten(jax.tree.structure(blank), leaves)
        return network

    def __call__(self, graphs: Graphs) -> jax.Array:
        """Return each node's logits, (nodes, CLASSES)."""
        return self.second(self.hidden(graphs), jnp.asarray(graphs.pmi))

    def word_vectors(self) -> jax.Array:
        if self.shapes is None:
            return self.embeddings
        return self.embeddings.at[SHAPES:].add(self.embeddings[self.shapes[SHAPES:]])

    def hidden(self, graphs: Graphs) -> jax.Array:
        """The nodes after the first convolution, (nodes, width)."""
        pmi, is_word = jnp.asarray(graphs.pmi), jnp.asarray(graphs.samples)[:, None] >= 0
        total = self.first(self.word_vectors()[graphs.ids], pmi) + self.contexts[graphs.contexts]
        if self.grams is not None:
            total += self.grams[graphs.grams].sum(axis=1)
        return jax.nn.relu(total) * is_word

    def export(self, vocabulary: Array, edges: Edges, contexts: Array) -> Tensors:
        grams = (
            jnp.zeros((1 << GRAM_BITS, len(self.first.bias))) if self.grams is None else self.grams
        )
        return Tensors(
            vocabulary=vocabulary,
            pairs=edges.pairs,
            pmi=edges.pmi,
            embeddings=np.asarray(self.word_vectors()),
            first_weights=self.first.by_relation(),
            first_bias=np.asarray(self.first.bias),
            second_weights=self.second.by_relation(),
            second_bias=np.asarray(self.second.bias),
            grams=np.asarray(grams),
            contexts=contexts,
            context_vectors=np.asarray(self.contexts),
        )


def read_out(logits: jax.Array, samples: ArrayLike, count: int, readout: str) -> jax.Array:
    """Pool nodes into (count, CLASSES). The maximum over a row's fields is its strongest field."""
    if readout == "max":
        return jnp.maximum(jax.ops.segment_max(logits, samples, count), NEVER)
    sizes = jax.ops.segment_sum(jnp.ones_like(logits), samples, count)
    return jax.ops.segment_sum(logits, samples, count) / jnp.maximum(sizes, 1)
