"""AnoGAN (Schlegl et al., 2017): with no encoder, each row's code is found by gradient descent."""

from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import optax

from bartizan.learn.tabular.adversarial import TrainState, descend
from bartizan.learn.tabular.gan.presets import PRESETS, VARIANTS
from bartizan.learn.tabular.gan.trainer import train_gan
from bartizan.native.records import Array
from bartizan.tabular import mlp

_PRESET = replace(PRESETS["paper"], hidden=(64, 128), leak=0.2, critic_steps=1, learning_rate=1e-3)
_FEATURE_WEIGHT = 0.1
_SEARCH = optax.adam(0.05)
_BLOCK = 500


class AnoGAN:
    """Scores a row by its distance from the nearest row that a GAN can generate."""

    def __init__(self, rows: Array, steps: int, search_steps: int, seed: int) -> None:
        random, self._search_steps = np.random.default_rng(seed), search_steps
        self._gan = train_gan([rows], VARIANTS["gan"], replace(_PRESET, steps=steps), random)
        self._start = random.standard_normal((1, rows.shape[1]), np.float32)
        self._score_block = jax.jit(self._search)

    def score(self, rows: Array) -> Array:
        blocks = np.resize(rows, (-(-len(rows) // _BLOCK), _BLOCK, rows.shape[1]))
        return np.concatenate([self._score_block(block) for block in blocks])[: len(rows)]

    def _search(self, rows: jax.Array) -> jax.Array:
        def features(of: jax.Array) -> jax.Array:
            return jnp.asarray(mlp.hidden_layers(self._gan.critic, of, self._gan.leak)[-1])

        def distances(codes: jax.Array) -> jax.Array:
            generated = self._gan.render(0, codes)
            residual = abs(rows - generated).sum(1)
            feature_error = abs(target - features(generated)).sum(1)
            return jnp.asarray((1 - _FEATURE_WEIGHT) * residual + _FEATURE_WEIGHT * feature_error)

        target, codes = features(rows), jnp.broadcast_to(self._start, rows.shape)
        found, _ = jax.lax.scan(
            lambda state, _: descend(state, lambda codes: distances(codes).sum(), _SEARCH),
            TrainState.start(codes, _SEARCH),
            length=self._search_steps,
        )
        return distances(found.weights)
