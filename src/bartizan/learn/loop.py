"""The training loop that every network shares."""

from collections.abc import Callable, Iterable
from typing import TypeAlias, TypeVar

import jax
import numpy as np

from bartizan.errors import BartizanError
from bartizan.native.records import Array

State = TypeVar("State")
Batch = TypeVar("Batch")

# Called with the name of a stage, the work done, and all the work in that stage.
OnProgress: TypeAlias = Callable[[str, int, int], None]


def fit(
    state: State,
    step: Callable[[State, Batch], tuple[State, jax.Array]],
    batches: Iterable[Batch],
    advance: Callable[[], None] = lambda: None,
) -> tuple[State, Array]:
    """Apply `step` to each batch; return the last state and every step's losses."""
    losses: list[jax.Array] = []
    for batch in batches:
        state, loss = step(state, batch)
        # Waiting for the step before lets the next batch be built while this step runs.
        _require_finite(losses[-1:])
        losses.append(loss)
        advance()
    _require_finite([*losses[-1:], *jax.tree.leaves(state)])
    return state, np.array(losses)


def _require_finite(arrays: Iterable[jax.Array]) -> None:
    if not all(np.isfinite(array).all() for array in arrays):
        raise BartizanError("training diverged, so there is no model: try another seed")
