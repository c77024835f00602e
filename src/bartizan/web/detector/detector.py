"""The public detector."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, get_args

import numpy as np

from bartizan.alerts.verdict import Finding, Verdict
from bartizan.errors import InputError
from bartizan.native.records import Array
from bartizan.web.detector.inspector import Inspector
from bartizan.web.detector.model import SHIPPED, Model, Sensitivity
from bartizan.web.detector.report import to_logit, to_score, to_scores
from bartizan.web.payload.inputs import KINDS, Form, Root, Text, pack, to_bytes
from bartizan.web.payload.secrets import SECRET_NAMES, Secrets
from bartizan.web.payload.weights import ALL_CLASSES, ATTACKS, Attack, assemble, class_bits

if TYPE_CHECKING:
    import polars as pl

_BATCH = 8192
_SHORT_INPUT = 256
_NO_FINDINGS = Root.NO_FINDINGS.value


class Detector:
    """Finds injections, traversal, request forgery and probes in HTTP requests.

    One detector may be shared by threads, and checks run without the GIL.

    Args:
        model: By default, the one that ships with Bartizan. See also `Detector.load`.
        sensitivity: `low` raises fewer false alarms, and `high` misses fewer attacks.
        secret_names: Words that make a field's name secret, so that findings omit its text.
            Cookies and Authorization are always secret.
        classes: The classes of attack to report.
        remember_headers: Reuse the scores of short fields seen before. It changes no result.

    Example:
        >>> Detector().check_url("/search?q=%3Csvg+onload=alert(1)%3E").attack
        'xss'
    """

    def __init__(
        self,
        model: Model | None = None,
        *,
        sensitivity: Sensitivity = "default",
        secret_names: Iterable[str] = SECRET_NAMES,
        classes: Iterable[Attack] = ATTACKS,
        remember_headers: bool = True,
    ) -> None:
        if sensitivity not in get_args(Sensitivity):
            raise InputError(f"sensitivity must be low, default or high, not {sensitivity!r}")
        if not isinstance(model, Model | None):
            raise InputError("to open a model's folder, call Detector.load(folder)")
        if not set(classes := tuple(classes)) <= set(ATTACKS):
            raise InputError(f"classes must be a list of some of {ATTACKS}, not {classes!r}")
        self.model, self.sensitivity = model or Model.load(SHIPPED), sensitivity
        self._muted = ALL_CLASSES - class_bits(classes)
        self.secrets = Secrets([secret_names] if isinstance(secret_names, str) else secret_names)
        # Rounded as the kernel's logits are, so that every interface draws the same line.
        threshold = to_logit(getattr(self.model.card.thresholds, sensitivity))
        self.logit_threshold = float(np.float32(threshold))
        self._network = assemble(self.model.card.settings, self.model.tensors)
        self._remember_headers = remember_headers
        self._idle: list[Inspector] = []

    @classmethod
    def load(
        cls,
        folder: str | PathLike[str],
        *,
        sensitivity: Sensitivity = "default",
        secret_names: Iterable[str] = SECRET_NAMES,
        classes: Iterable[Attack] = ATTACKS,
    ) -> Self:
        """Open a folder that `bartizan train` wrote, or raise `ModelError`."""
        model = Model.load(Path(folder))
        return cls(model, sensitivity=sensitivity, secret_names=secret_names, classes=classes)

    def check_value(self, text: Text) -> Verdict:
        """Check one parameter's value, encoded or not."""
        return self.check(text, "value")

    def check_url(self, url: Text) -> Verdict:
        """Check a whole URL, or a path with its query."""
        return self.check(url, "url")

    def check_request(self, request: Text) -> Verdict:
        """Check a raw HTTP/1.1 request: its target, headers and body."""
        return self.check(request, "request")

    def check_values(self, texts: Iterable[Text | None]) -> pl.DataFrame:
        """Check a sequence or column of values. See `check_all`."""
        return self.check_all(texts, "value")

    def check_urls(self, urls: Iterable[Text | None]) -> pl.DataFrame:
        """Check a sequence or column of URLs. See `check_all`."""
        return self.check_all(urls, "url")

    def check_requests(self, requests: Iterable[Text | None]) -> pl.DataFrame:
        """Check a sequence or column of raw requests. See `check_all`."""
        return self.check_all(requests, "request")

    def check(self, text: Text, form: Form) -> Verdict:
        """Check one input of the given form."""
        data, kind, inspector = to_bytes(text), KINDS[form], self._take_inspector()
        # Findings cost more than a short input's score, and are often not read.
        root = _NO_FINDINGS if len(data) <= _SHORT_INPUT else _root_of(form)
        logit, complete = inspector.inspect_one(data, kind, root)
        if logit < self.logit_threshold:
            verdict = Verdict(None, to_score(logit), complete)
        else:
            found: Any = (
                inspector.last_report().findings() if root else partial(self._find, data, form)
            )
            verdict = Verdict(inspector.last_attack(), to_score(logit), complete, found)
        self._give_back(inspector)
        return verdict

    def _find(self, data: bytes, form: Form) -> tuple[Finding, ...]:
        with self.inspector() as inspector:
            inspector.inspect_one(data, KINDS[form], _root_of(form))
            return inspector.last_report().findings()

    def check_all(self, texts: Iterable[Text | None], form: Form) -> pl.DataFrame:
        """Return a row for each input, with the columns `attack`, `score` and `complete`."""
        import polars as pl  # only batches pay for it

        if isinstance(texts, str | bytes):
            raise TypeError(f"expected many texts, not one: call check_{form} for one")
        with self.inspector() as inspector:
            results = []
            for batch in _batches(texts):
                data, inputs = pack(batch, KINDS[form])
                inspector.inspect(data, inputs)
                results.append(inputs)
        return pl.DataFrame(self._columns(np.concatenate(results)))

    def _columns(self, results: Array) -> dict[str, pl.Series | Array]:
        import polars as pl

        attacks = np.where(
            results["logit"] >= self.logit_threshold, results["attack"], len(ATTACKS)
        )
        return {
            "attack": pl.Series([*ATTACKS, None]).gather(attacks),
            "score": to_scores(results["logit"]),
            "complete": results["complete"].copy(),
        }

    @contextmanager
    def inspector(self) -> Iterator[Inspector]:
        """Borrow a workspace, for callers that hold their inputs in a buffer already."""
        inspector = self._take_inspector()
        try:
            yield inspector
        finally:
            self._give_back(inspector)

    def _give_back(self, inspector: Inspector) -> None:
        if not inspector.is_swollen:
            self._idle.append(inspector)

    def _take_inspector(self) -> Inspector:
        try:
            return self._idle.pop()  # atomic, so threads need no lock and a fork cannot inherit one
        except IndexError:
            settings = self.logit_threshold, self._remember_headers, self._muted
            return Inspector(self._network, self.secrets, *settings)


def _root_of(form: Form) -> Root:
    return Root.VALUE if form == "value" else Root.UNNAMED


def _batches(texts: Iterable[Text | None]) -> Iterator[list[Text | None]]:
    """Yield at least one batch, so that no input still gives a frame with the right columns."""
    import polars as pl

    if hasattr(texts, "notna"):  # pandas, whose gaps are NaN or NA
        texts = texts.astype(object).where(texts.notna(), None)  # type: ignore[attr-defined]
    elif hasattr(texts, "__arrow_c_stream__") or hasattr(texts, "__arrow_c_array__"):
        texts = pl.Series(texts)
    remaining = iter(texts)
    yield (batch := list(islice(remaining, _BATCH)))
    while len(batch) == _BATCH:
        yield (batch := list(islice(remaining, _BATCH)))
