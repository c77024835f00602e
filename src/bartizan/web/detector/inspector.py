"""The kernel with one workspace, for one thread at a time."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from bartizan.native.records import Array, Bytes, allocate
from bartizan.web.payload.findings import FindingReader
from bartizan.web.payload.inputs import Input
from bartizan.web.payload.inspect import Workspace, inspect
from bartizan.web.payload.secrets import Secrets
from bartizan.web.payload.weights import ATTACKS

_LARGE_INPUT = 1 << 20


class Inspector:
    """Runs the inspection kernel, and owns the memory that it works in."""

    def __init__(
        self, network: Array, secrets: Secrets, remember_headers: bool = True, muted: int = 0
    ) -> None:
        self._network, self._work = network, allocate(Workspace)
        self._work["score_cache"]["enabled"] = remember_headers
        self._work["graph"]["muted"] = muted
        tree = self._work["tree"]
        self._values, self._depth = tree["values"], tree["depth"]
        self.is_swollen = False  # a large input has made it hold memory that it will rarely need
        self.findings = FindingReader(tree, secrets)
        self._single = allocate(Input)
        # Views, because reaching into a record by name costs more than inspecting a short value.
        self._end, self._kind = self._single["end"], self._single["kind"]
        self._complete = self._single["complete"]

    def inspect(self, data: Bytes, inputs: Array) -> None:
        """Fill in the results of `Input` records."""
        inspect(self._work, self._network, inputs, data)

    def inspect_one(self, data: bytes, kind: int) -> tuple[float, bool]:
        """Return the logit, and whether all of the text was read."""
        self._end[0], self._kind[0] = len(data), kind
        self.is_swollen |= len(data) > _LARGE_INPUT
        self.inspect(np.frombuffer(data, np.uint8), self._single)
        return self._single["logit"].item(), self._complete.item()

    def last_extent(self) -> tuple[int, int]:
        """How many names and values the last input had, and how deep they lay."""
        return self._values.item(), self._depth.item()

    def last_body_was_binary(self) -> bool:
        return bool(self._work["tree"]["has_binary_body"][0])

    @contextmanager
    def muting(self, classes: int) -> Iterator[None]:
        """Leave more classes unreported for a while. Remembered scores do not hold meanwhile."""
        muted, remembers = self._work["graph"]["muted"], self._work["score_cache"]["enabled"]
        before = muted.item(), remembers.item()
        muted[0], remembers[0] = before[0] | classes, False
        try:
            yield
        finally:
            muted[0], remembers[0] = before

    def last_attack(self) -> str:
        """The likeliest class of the text that `inspect_one` last read."""
        return ATTACKS[int(self._single["attack"][0])]
