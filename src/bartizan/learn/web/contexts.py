"""The context in which each field is shown to the network during training.

Lists of attacks come with no names, and recorded traffic with many. If fields kept their own, a
name would pass for evidence. So most borrow one, and a context matters only where a label says so.
"""

from collections.abc import Sequence

import numpy as np

from bartizan.learn.web.rows import BENIGN
from bartizan.learn.web.samples import Sample, is_placed
from bartizan.learn.web.vocabulary import find_sorted
from bartizan.native.records import Array
from bartizan.web.payload.context import IN_PATH, NO_CONTEXT

_KEEPS_OWN = 0.3  # the chance, for a field that has a name
_POOL = 10_000


def context_keys(samples: Sequence[Sample]) -> Array:
    return np.array([field.context for sample in samples for field in sample.fields], np.int64)


class Contexts:
    """Draws the id of a context for fields, which are numbered through all the samples."""

    def __init__(self, samples: Sequence[Sample], known: Array) -> None:
        keys = context_keys(samples)
        positions, is_known = find_sorted(known, keys)
        self._own = np.where(is_known, 1 + positions, 0)
        placed = [is_placed(field, one.source) for one in samples for field in one.fields]
        self._keeps = np.select([np.array(placed), keys != NO_CONTEXT], [1, _KEEPS_OWN])
        is_benign = [one.label == BENIGN for one in samples for _ in one.fields]
        self._lends = np.array(is_benign) & (keys != IN_PATH)
        self._pool = np.zeros(0, np.int64)

    def lend(self, chances: Array, random: np.random.Generator) -> None:
        """From now on, let fields borrow the contexts of benign fields drawn with these chances."""
        if (total := (weights := chances * self._lends).sum()) > 0:
            self._pool = random.choice(self._own, _POOL, p=weights / total)

    def draw(self, fields: Array, random: np.random.Generator) -> Array:
        own: Array = self._own[fields]
        if not len(self._pool):
            return own
        keeps = random.random(len(fields)) < self._keeps[fields]
        return np.where(keeps, own, random.choice(self._pool, len(fields)))
