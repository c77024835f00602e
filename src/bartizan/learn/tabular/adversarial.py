"""What every adversarial network here shares: the losses, and how a player takes a step."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple, Self, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
import optax

Loss: TypeAlias = Literal["minimax", "clipped", "penalised"]

PENALTY_WEIGHT = 10
ROUNDS_PER_CALL = 50  # compiled as one scan, so that Python's share of the time is nil


class TrainState(NamedTuple):
    weights: Any
    optimiser_state: optax.OptState

    @classmethod
    def start(cls, weights: Any, optimiser: optax.GradientTransformation) -> Self:
        """Adam starts from zeros. Asking JAX for them would compile a program for each shape."""
        shapes = jax.eval_shape(optimiser.init, weights)
        return cls(weights, jax.tree.map(lambda one: np.zeros(one.shape, one.dtype), shapes))


def descend(
    player: TrainState, loss: Callable[[Any], jax.Array], optimiser: optax.GradientTransformation
) -> tuple[TrainState, jax.Array]:
    value, gradients = jax.value_and_grad(loss)(player.weights)
    updates, state = optimiser.update(gradients, player.optimiser_state, player.weights)
    return TrainState(optax.apply_updates(player.weights, updates), state), value


def _gradient_penalty(
    critic: Callable[[jax.Array], jax.Array], real: jax.Array, fake: jax.Array, key: jax.Array
) -> jax.Array:
    """Hold the critic's slope to 1 on the lines between real and generated rows."""
    between = fake + jax.random.uniform(key, (len(real), 1)) * (real - fake)
    slopes = jax.grad(lambda rows: critic(rows).sum())(between)
    norms = jnp.sqrt((slopes**2).sum(axis=1) + 1e-12)
    return PENALTY_WEIGHT * ((norms - 1) ** 2).mean()


def critic_loss(
    judge: Callable[[jax.Array], jax.Array],
    real: jax.Array,
    fake: jax.Array,
    loss: Loss,
    key: jax.Array,
) -> jax.Array:
    if loss == "minimax":
        return jnp.mean(jax.nn.softplus(-judge(real)) + jax.nn.softplus(judge(fake)))
    penalty = _gradient_penalty(judge, real, fake, key) if loss == "penalised" else 0
    return jnp.mean(judge(fake) - judge(real)) + penalty


def passing_loss(scores: jax.Array, loss: Loss) -> jax.Array:
    """Low when the critic takes the scored rows for real."""
    return jnp.mean(jax.nn.softplus(-scores) if loss == "minimax" else -scores)
