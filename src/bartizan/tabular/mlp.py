"""Fully connected networks, written once for NumPy arrays and JAX arrays alike."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np

Tensor: TypeAlias = Any  # an array of either library


class Layer(NamedTuple):
    """The parameters of one fully connected layer."""

    weights: Tensor
    bias: Tensor


MLP: TypeAlias = Sequence[Layer]


def initialise(sizes: Sequence[int], random: np.random.Generator) -> MLP:
    """A new network with these layer sizes, and Glorot-uniform weights."""
    layers = []
    for inputs, outputs in pairwise(sizes):
        weights = random.uniform(-1, 1, (inputs, outputs)) * (6 / (inputs + outputs)) ** 0.5
        layers.append(Layer(weights.astype(np.float32), np.zeros(outputs, np.float32)))
    return layers


def join(left: Tensor, right: Tensor) -> Tensor:
    return left.__array_namespace__().concat([left, right], axis=-1)


def l1_norms(rows: Tensor) -> Tensor:
    # As a product, because NumPy sums short rows several times slower.
    return abs(rows) @ np.ones(rows.shape[1], rows.dtype)


def hidden_layers(
    network: MLP, rows: Tensor, leak: float, dropout: Callable[[Tensor], Tensor] | None = None
) -> list[Tensor]:
    """The output of each layer but the last, after a ReLU that leaks by `leak`."""
    library, outputs = rows.__array_namespace__(), []
    for weights, bias in network[:-1]:
        rows = rows @ weights
        rows += bias  # in place for NumPy
        rows = library.maximum(rows, leak * rows)
        outputs.append(rows := dropout(rows) if dropout else rows)
    return outputs


def apply(
    network: MLP, rows: Tensor, leak: float, dropout: Callable[[Tensor], Tensor] | None = None
) -> Tensor:
    """The forward pass. The last layer is linear."""
    weights, bias = network[-1]
    return hidden_layers(network, rows, leak, dropout)[-1] @ weights + bias
