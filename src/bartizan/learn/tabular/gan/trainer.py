"""One trainer for GAN, CGAN, WGAN, WGAN-GP and C-WGAN-GP, which differ by loss and conditioning."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from bartizan.learn.loop import fit
from bartizan.learn.tabular.adversarial import (
    ROUNDS_PER_CALL,
    Loss,
    TrainState,
    critic_loss,
    descend,
    generator_loss,
)
from bartizan.learn.tabular.gan.presets import GANPreset, Variant
from bartizan.learn.tabular.step_cache import cached_step
from bartizan.native.records import Array
from bartizan.tabular import mlp
from bartizan.tabular.mlp import MLP, Tensor

_WEIGHT_CLIP = 0.01


class Condition(NamedTuple):
    """What a conditional GAN is told of each row's class: a one-hot label, and its bounds."""

    label: Tensor
    low: Tensor
    high: Tensor

    def take(self, classes: Tensor) -> "Condition":
        return Condition(self.label[classes], self.low[classes], self.high[classes])


class _Rounds(NamedTuple):
    real: Tensor  # (rounds, critic steps, batch, inputs)
    classes: Tensor  # (rounds, critic steps, batch)
    seeds: Tensor  # (rounds,)


def _conditioned(rows: Tensor, condition: Condition) -> Tensor:
    """Give each class first-layer weights of its own. With one class, that is an appended label.

    With several, an appended label takes thousands of steps to change how features relate.
    """
    if not condition.label.shape[1]:
        return rows
    by_class = (condition.label[:, :, None] * rows[:, None, :]).reshape(len(rows), -1)
    return mlp.join(by_class, condition.label)


def _generate(generator: MLP, noise: Tensor, condition: Condition, leak: float) -> Tensor:
    output = mlp.apply(generator, _conditioned(noise, condition), leak)
    squashed = 0.5 + 0.5 * output.__array_namespace__().tanh(output / 2)
    return condition.low + (condition.high - condition.low) * squashed


def _criticise(critic: MLP, rows: Tensor, condition: Condition, leak: float) -> Tensor:
    return mlp.apply(critic, _conditioned(rows, condition), leak)[:, 0]


def _optimiser(preset: GANPreset) -> optax.GradientTransformation:
    return optax.adam(preset.learning_rate, *preset.betas)


@partial(jax.jit, static_argnums=(0, 1))
def _train_rounds(
    preset: GANPreset,
    loss: Loss,
    by_class: Condition,
    networks: tuple[TrainState, TrainState],
    rounds: _Rounds,
) -> tuple[tuple[TrainState, TrainState], jax.Array]:
    """Return the generator and critic after some rounds, and their losses in each."""
    optimiser, leak = _optimiser(preset), preset.leak

    def train_critic(
        generator: MLP, critic: TrainState, batch: tuple[Tensor, Tensor, jax.Array]
    ) -> tuple[TrainState, jax.Array]:
        real, classes, key = batch
        condition, (noise_key, penalty_key) = by_class.take(classes), jax.random.split(key)
        fake = _generate(generator, jax.random.normal(noise_key, real.shape), condition, leak)

        def objective(weights: MLP) -> jax.Array:
            criticise = partial(_criticise, weights, condition=condition, leak=leak)
            return critic_loss(criticise, real, fake, loss, penalty_key)

        critic, value = descend(critic, objective, optimiser)
        if loss == "clipped":
            clipped = jax.tree.map(lambda w: w.clip(-_WEIGHT_CLIP, _WEIGHT_CLIP), critic.weights)
            critic = critic._replace(weights=clipped)
        return critic, value

    def train_round(
        networks: tuple[TrainState, TrainState], batch: _Rounds
    ) -> tuple[tuple[TrainState, TrainState], jax.Array]:
        generator, critic = networks
        keys = jax.random.split(jax.random.key(batch.seeds), preset.critic_steps + 1)
        critic, critic_losses = jax.lax.scan(
            partial(train_critic, generator.weights), critic, (batch.real, batch.classes, keys[1:])
        )
        condition = by_class.take(batch.classes[0])
        noise = jax.random.normal(keys[0], batch.real[0].shape)

        def objective(weights: MLP) -> jax.Array:
            fake = _generate(weights, noise, condition, leak)
            return generator_loss(_criticise(critic.weights, fake, condition, leak), loss)

        generator, last_loss = descend(generator, objective, optimiser)
        return (generator, critic), jnp.stack([last_loss, critic_losses[-1]])

    return jax.lax.scan(train_round, networks, rounds)


@dataclass(frozen=True)
class GAN:
    """A trained generator and critic, for one class or several."""

    generator: MLP
    critic: MLP
    by_class: Condition
    leak: float
    losses: Array  # (steps, 2): the generator's and the critic's

    def generate(self, index: int, count: int, random: np.random.Generator) -> Array:
        """Generate scaled rows of the class that had this index in training."""
        noise = random.standard_normal((count, self.by_class.low.shape[1]), np.float32)
        rows: Array = self.render(index, noise)
        return rows

    def render(self, index: int, noise: Tensor) -> Tensor:
        """The rows that the generator makes from the given noise."""
        return _generate(self.generator, noise, self._condition(index, len(noise)), self.leak)

    def criticise(self, index: int, rows: Array) -> Array:
        scores: Array = _criticise(self.critic, rows, self._condition(index, len(rows)), self.leak)
        return scores

    def _condition(self, index: int, count: int) -> Condition:
        return self.by_class.take(np.full(count, index))


def _draw_batches(
    classes: Sequence[Array], preset: GANPreset, random: np.random.Generator
) -> Iterator[_Rounds]:
    """Yield training batches. Every class is drawn equally often, however few its rows."""
    rows, sizes = np.concatenate(classes), np.array([len(members) for members in classes])
    shape = ROUNDS_PER_CALL, preset.critic_steps, preset.batch
    for _ in range(0, preset.steps, ROUNDS_PER_CALL):
        indices = random.integers(len(sizes), size=shape)
        real = rows[(sizes.cumsum() - sizes)[indices] + random.integers(sizes[indices])]
        if preset.blur:
            real += preset.blur * random.standard_normal(real.shape, np.float32)
        yield _Rounds(real, indices, random.integers(2**31, size=ROUNDS_PER_CALL))


def train_gan(
    classes: Sequence[Array], variant: Variant, preset: GANPreset, random: np.random.Generator
) -> GAN:
    """Fit one model to the scaled rows of each class."""
    labels = np.eye(len(classes), len(classes) * variant.conditional, dtype=np.float32)
    low, high = (np.array([bound(rows, axis=0) for rows in classes]) for bound in (np.min, np.max))
    by_class, width = Condition(labels, low, high), low.shape[1]
    inputs = _conditioned(low, by_class).shape[1]
    generator, critic = (
        TrainState.start(weights, _optimiser(preset))
        for sizes in ([inputs, *preset.hidden, width], [inputs, *reversed(preset.hidden), 1])
        for weights in [mlp.initialise(sizes, random)]
    )
    step = partial(cached_step(_train_rounds, preset, variant.loss), by_class)
    networks, losses = fit((generator, critic), step, _draw_batches(classes, preset, random))
    weights = jax.tree.map(np.asarray, [network.weights for network in networks])
    return GAN(weights[0], weights[1], by_class, preset.leak, losses.reshape(-1, 2))
