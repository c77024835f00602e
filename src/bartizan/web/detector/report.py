"""The findings that the kernel wrote for some inputs, as objects or as columns."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bartizan.alerts.table import FindingTable
from bartizan.alerts.verdict import Finding
from bartizan.native.records import Array, Bytes
from bartizan.native.texts import Texts
from bartizan.web.payload.findings import END, EVIDENCE, NAME
from bartizan.web.payload.weights import ATTACKS

ATTACK_TEXTS = Texts.of(ATTACKS)


def to_score(logit: float) -> float:
    return 0.5 + 0.5 * math.tanh(logit / 2)  # the logistic function, without overflow


def to_scores(logits: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(logits.astype(np.float64) / 2)


def to_logit(score: float) -> float:
    return math.log(score / (1 - score))


class Report(NamedTuple):
    """`Found` records, each input's strongest first, and the text that they point into."""

    found: Array
    text: Bytes

    @staticmethod
    def concat(parts: Sequence["Report"]) -> "Report":
        if len(parts) == 1:
            return parts[0]
        found, text = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
        shifts = np.cumsum([0, *(len(part.text) for part in parts[:-1])])
        found["bounds"] += np.repeat(shifts, [len(part.found) for part in parts])[:, None]
        return Report(found, text)

    def take(self, rows: Array) -> "Report":
        return Report(self.found.take(rows), self.text)

    def findings(self) -> tuple[Finding, ...]:
        text, findings = self.text.tobytes(), []
        for _, attack, length, bounds, highlight, logit, is_secret in self.found.tolist():
            name, evidence, *_, end = bounds.tolist()
            field = text[name:evidence].decode()
            shown = () if is_secret else (text[evidence:end].decode(), tuple(highlight.tolist()))
            findings.append(Finding(field, ATTACKS[attack], to_score(logit), length, *shown))
        return tuple(findings)

    def table(self, alerts: Array) -> FindingTable:
        """Give the findings as columns. `alerts` says which alert each belongs to."""
        found, bounds = self.found, self.found["bounds"].T.copy()
        field, *parts = (Texts(self.text, *bounds[at : at + 2]) for at in range(NAME, END))
        return FindingTable(
            alerts,
            field,
            ATTACK_TEXTS[found["attack"]],
            to_scores(found["logit"]),
            found["length"],
            found["is_secret"],
            Texts(self.text, bounds[EVIDENCE], bounds[END]),
            found["highlight"],
            parts,
        )
