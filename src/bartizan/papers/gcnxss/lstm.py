"""DeepXSS (Fang et al., 2018): an LSTM over the Word2Vec vectors of the same words."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax
import polars as pl

from bartizan.learn.loop import fit
from bartizan.learn.tabular.adversarial import TrainState, descend
from bartizan.learn.web.tokenise import Tokens, tokenise
from bartizan.learn.web.vocabulary import choose_vocabulary, word_ids
from bartizan.learn.web.word2vec import word2vec
from bartizan.native.records import Array
from bartizan.papers.gcnxss.urls import decode
from bartizan.web.payload.words import EDGE, SHAPES

_VOCABULARY, _FEATURES, _UNITS = 3000, 64, 64
_WORDS = 40  # the last ones are read, since a payload follows the path
_BATCH, _DROPOUT = 128, 0.5
_OPTIMISER = optax.adam(3e-3)


class _Network(eqx.Module):
    cell: eqx.nn.LSTMCell
    output: eqx.nn.Linear

    def __call__(self, words: jax.Array, kept: jax.Array) -> jax.Array:
        """One text's logit, from (words, features) and the dropout's factor for each unit."""
        start = jnp.zeros(_UNITS), jnp.zeros(_UNITS)
        (hidden, _), _ = jax.lax.scan(
            lambda state, word: (self.cell(word, state), None), start, words
        )
        return self.output(hidden * kept)


@jax.jit
def _logits(network: _Network, vectors: Array, ids: Array, kept: Array) -> jax.Array:
    return jax.vmap(network)(jnp.asarray(vectors[ids]), jnp.asarray(kept))


@jax.jit
def _step(
    vectors: Array, state: TrainState, batch: tuple[Array, ...]
) -> tuple[TrainState, jax.Array]:
    ids, kept, attacks = batch

    def loss(network: _Network) -> jax.Array:
        logits = _logits(network, vectors, ids, kept)
        return jnp.mean(optax.sigmoid_binary_cross_entropy(logits, attacks))

    return descend(state, loss, _OPTIMISER)


def _last_words(tokens: Tokens, vocabulary: Array) -> Array:
    """(texts, _WORDS) ids, padded in front."""
    places = tokens.lengths[:, None] + np.arange(-_WORDS, 0)
    ids = np.append(word_ids(tokens, vocabulary), EDGE)
    return ids[np.where(places >= 0, tokens.starts[:, None] + places, -1)]


@dataclass(frozen=True)
class DeepXSS:
    """A trained LSTM detector, one of the paper's baselines."""

    vocabulary: Array
    vectors: Array
    network: _Network

    @classmethod
    def train(cls, urls: pl.DataFrame, steps: int, seed: int) -> Self:
        tokens = tokenise(decode(urls["text"]), as_paper=True)
        vocabulary = choose_vocabulary(tokens, np.ones(urls.height), _VOCABULARY, 2)
        words = word_ids(tokens, vocabulary)
        vectors = word2vec(tokens, words, SHAPES + len(vocabulary), _FEATURES, seed)
        ids, attacks = _last_words(tokens, vocabulary), urls["attack"].to_numpy()
        random, keys = np.random.default_rng(seed), jax.random.split(jax.random.key(seed))
        network = _Network(
            eqx.nn.LSTMCell(_FEATURES, _UNITS, key=keys[0]),
            eqx.nn.Linear(_UNITS, "scalar", key=keys[1]),
        )

        def batch(rows: Array) -> tuple[Array, ...]:
            kept = (random.random((_BATCH, _UNITS)) > _DROPOUT) / (1 - _DROPOUT)
            return ids[rows], kept, attacks[rows]

        batches = map(batch, random.integers(urls.height, size=(steps, _BATCH)))
        state, _ = fit(TrainState.start(network, _OPTIMISER), partial(_step, vectors), batches)
        return cls(vocabulary, vectors, state.weights)

    def prepare(self, texts: pl.Series) -> Array:
        return _last_words(tokenise(decode(texts), as_paper=True), self.vocabulary)

    def flag(self, ids: Array) -> Array:
        whole_batches = np.resize(ids, (-(-len(ids) // _BATCH), _BATCH, _WORDS))
        kept = np.ones((_BATCH, _UNITS))
        logits = [_logits(self.network, self.vectors, batch, kept) for batch in whole_batches]
        flagged: Array = np.concatenate(logits)[: len(ids)] > 0
        return flagged
