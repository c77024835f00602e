"""The kernel with one workspace, for one thread at a time."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from bartizan.native.records import Array, Bytes, allocate
from bartizan.web.detector.report import Report
from bartizan.web.payload.fields import MAX_INPUT, NO_PARENT, RequestPart
from bartizan.web.payload.findings import TEXT_SIZE
from bartizan.web.payload.inputs import FieldText, Input, Root
from bartizan.web.payload.inspect import Workspace, inspect
from bartizan.web.payload.secrets import Secrets
from bartizan.web.payload.weights import ATTACKS

_LARGE_INPUT = 1 << 20
_MAX_NAME = 256


class Inspector:
    """Runs the inspection kernel, and owns the memory that it works in.

    Attributes:
        single: The `Input` record of `inspect_one`.
        is_swollen: A large input has made it hold memory that it will rarely need.
    """

    def __init__(
        self,
        network: Array,
        secrets: Secrets,
        threshold: float = math.inf,
        remember_headers: bool = True,
        muted: int = 0,
    ) -> None:
        self._work, self._text = allocate(Workspace), np.empty(TEXT_SIZE, np.uint8)
        self._work["score_cache"]["enabled"] = remember_headers
        self._work["graph"]["muted"] = muted
        self._tree, self._reporter = self._work["tree"][0], self._work["reporter"][0]
        self._reporter["threshold"] = threshold
        self._fixed = self._work, network, secrets.words, self._text
        self.single, self.is_swollen = allocate(Input), False
        self.single["end"] = MAX_INPUT + 1  # wherever the text ends
        self._inspect_single = inspect.bind(*self._fixed, self.single)
        # Views, because reaching into a record by name costs more than inspecting a short value.
        self._kind, self._root, self._is_secret, self._complete, self._attack, self._logit = (
            self.single[name].data
            for name in ("kind", "root", "is_secret", "complete", "attack", "logit")
        )
        self._values, self._depth = (self._work["tree"][name].data for name in ("values", "depth"))

    def inspect(self, data: Bytes, inputs: Array) -> Report:
        """Fill in the results of `Input` records, and report on those that have a root."""
        parts, done = list[Report](), 0
        while done < len(inputs) or not parts:
            count = inspect(*self._fixed, inputs[done:], data)
            parts.append(self.last_report())
            parts[-1].found["input"] += done
            done += count
        return Report.concat(parts)

    def inspect_one(
        self, data: bytes, kind: int, root: int = Root.NO_FINDINGS.value, is_secret: bool = False
    ) -> tuple[float, bool]:
        """Return the logit, and whether all of the text was read."""
        self._kind[0], self._root[0], self._is_secret[0] = kind, root, is_secret
        if len(data) > _LARGE_INPUT:
            self.is_swollen = True
        self._inspect_single(data)
        return self._logit[0], self._complete[0]  # type: ignore[return-value]

    def last_attack(self) -> str:
        """The likeliest class of the text that `inspect_one` last read."""
        return ATTACKS[self._attack[0]]

    def last_report(self) -> Report:
        found = self._reporter["found"][: self._reporter["size"]]
        return Report(found.copy(), self._text[: self._reporter["text_size"]].copy())

    def last_extent(self) -> tuple[int, int]:
        """How many names and values the last input had, and how deep they lay."""
        return self._values[0], self._depth[0]

    def last_body_was_binary(self) -> bool:
        return bool(self._tree["has_binary_body"])

    def last_text(self) -> bytes:
        """The last input, followed by its decoded copies. It is not masked."""
        return bytes(self._tree["text"][: self._tree["text_size"]].data)

    def last_spans(self) -> list[tuple[int, int, int, int]]:
        """Where each field, and then its name, starts and ends in `last_text`."""
        fields = self._tree["fields"][: self._tree["size"]]
        return list(fields[["start", "end", "name_start", "name_end"]].tolist())

    def flagged_fields(self) -> list[int]:
        """The indices of the last input's fields that reach the threshold."""
        fields = self._tree["fields"][: self._tree["size"]]
        is_flagged = fields["scored"] & (fields["logit"] >= self._reporter["threshold"])
        return list(np.flatnonzero(is_flagged).tolist())

    def names_of(self, index: int) -> list[str]:
        """All the names from the root down to a field, unmasked."""
        members = ["parent", "part", "name_start", "name_end"]
        parent, part, start, end = self._tree["fields"][members][index].item()
        names = [] if parent == NO_PARENT else self.names_of(parent)
        own = self._tree["text"][max(start, end - _MAX_NAME) : end].tobytes()
        opened = RequestPart(part).name.lower() if part else ""
        return [*names, *filter(None, (opened, own.decode("utf-8", "replace")))]

    def text_of(self, index: int) -> FieldText:
        """A field's decoded text, unmasked."""
        members = ["start", "end", "context", "is_plain"]
        start, end, *place = self._tree["fields"][members][index].item()
        return FieldText(self._tree["text"][start:end].tobytes(), *place)

    @contextmanager
    def keeping_plain_values(self) -> Iterator[None]:
        """Make a field of every value for a while, even of those that are too plain to score."""
        self._tree["keeps_plain"] = True
        try:
            yield
        finally:
            self._tree["keeps_plain"] = False

    @contextmanager
    def excusing(self, classes: int, fields: Sequence[int]) -> Iterator[None]:
        """Leave more classes, and some fields, unreported for a while."""
        muted, remembers = self._work["graph"]["muted"], self._work["score_cache"]["enabled"]
        before = muted.item(), remembers.item()
        muted[0], remembers[0] = before[0] | classes, False  # remembered scores do not hold
        self._reporter["is_excused"][fields] = True
        try:
            yield
        finally:
            muted[0], remembers[0] = before
            self._reporter["is_excused"][fields] = False
