"""Turn the fields that an inspection left behind into findings that are safe to show."""

import math
import re
from collections.abc import Iterable, Iterator

from bartizan.alerts.verdict import MAX_FINDINGS, Finding
from bartizan.native.records import Array, unpacker
from bartizan.web.payload.fields import NO_PARENT, Field, RequestPart
from bartizan.web.payload.secret_shapes import MASK, find_shapes, mask_shapes, mask_spans
from bartizan.web.payload.secrets import Secrets
from bartizan.web.payload.weights import ATTACKS

_CONTEXT = 48  # characters shown on each side of the highlight
_MAX_HIGHLIGHT = 160
_MAX_NAME = 256
_LONGEST_SECRET = 16 << 10  # how far before the evidence a secret's name is looked for
_SHOWN_NAME = re.compile(r"[\w.,:$@\[\]% -]{1,64}")
_unpack = unpacker(Field)
_PART_NAMES = [part.name.lower() for part in RequestPart]


def to_score(logit: float) -> float:
    return 0.5 + 0.5 * math.tanh(logit / 2)  # the logistic function, without overflow


def to_logit(score: float) -> float:
    return math.log(score / (1 - score))


def _show(text: memoryview) -> str:
    return str(text, "utf-8", "replace")


class FindingReader:
    """Reads the `Tree` record of one workspace."""

    def __init__(self, tree: Array, secrets: Secrets) -> None:
        self._text, self._fields, self._size = tree["text"][0].data, tree["fields"][0], tree["size"]
        self._scored, self._logits = self._fields["scored"], self._fields["logit"]
        self._secrets = secrets

    def flagged(self, threshold: float) -> Array:
        """The places of the fields whose logit reaches `threshold`."""
        size = self._size.item()
        is_flagged: Array = self._scored[:size] & (self._logits[:size] >= threshold)
        return is_flagged.nonzero()[0]

    def names(self, place: int) -> list[str]:
        """All the names from the root down to a field, unmasked."""
        return [name for name, _ in self._names(self._row(place))]

    def text(self, place: int) -> bytes:
        """A field's decoded text, unmasked."""
        return bytes(self._text[self._fields["start"][place] : self._fields["end"][place]])

    def read(self, places: Array, root: str, root_is_secret: bool = False) -> list[Finding]:
        """Describe the fields at the given places, strongest first."""
        if len(places) > 1:
            places = places[(-self._logits[places]).argsort(kind="stable")[:MAX_FINDINGS]]
        found = [self._describe(self._row(at), root, root_is_secret) for at in places.tolist()]
        return _most_specific(found) if len(found) > 1 else found

    def _row(self, place: int) -> Field:
        return _unpack(self._fields.item(place))

    def _names(self, row: Field) -> Iterator[tuple[str, bool]]:
        """The names from the root down to `row`, and whether each is one of our own."""
        if row.parent != NO_PARENT:
            yield from self._names(self._row(row.parent))
        if row.part:
            yield _PART_NAMES[row.part], True
        if row.name_start < row.name_end:
            start = max(row.name_start, row.name_end - _MAX_NAME)
            yield _show(self._text[start : row.name_end]), False

    def _locate(self, row: Field) -> tuple[list[str], bool]:
        """The names to show, and whether the field is secret. Names inside a secret are secret."""
        shown = []
        for name, is_part in self._names(row):
            if _SHOWN_NAME.fullmatch(name):  # any other may be part of a payload or a secret
                shown.append(name if is_part else mask_shapes(name))
            if not is_part and (shown[:1] == ["cookie"] or self._secrets.is_secret(name)):
                return shown, True
        return shown, shown[:1] == ["cookie"]

    def _describe(self, row: Field, root: str, root_is_secret: bool) -> Finding:
        names, secret = self._locate(row)
        if root_is_secret:  # only the part of a whole request that it lies in is safe to name
            names, secret = [] if root else names[:1], True
        field = ".".join([root, *names] if root else names) or "input"
        evidence, highlight = (None, None) if secret else self._evidence(row)
        length = row.end - row.start
        return Finding(field, ATTACKS[row.attack], to_score(row.logit), length, evidence, highlight)

    def _evidence(self, row: Field) -> tuple[str, tuple[int, int]] | tuple[None, None]:
        text = self._text[row.start - row.moved_by : row.end - row.moved_by]
        before = _show(text[max(row.evidence_start - _LONGEST_SECRET, 0) : row.evidence_start])
        focus = _show(text[row.evidence_start : row.evidence_end])[:_MAX_HIGHLIGHT]
        whole = before + _show(text[row.evidence_start :][: 4 * (_MAX_HIGHLIGHT + _CONTEXT)])
        public = self._secrets.public_length(whole)
        if public <= len(before):
            return None, None
        start, end = max(len(before) - _CONTEXT, 0), len(before) + len(focus) + _CONTEXT
        masked = MASK if public < min(end, len(whole)) else ""
        focus_end = min(len(before) + len(focus.rstrip()), public)
        shapes = find_shapes(whole)
        lead, highlighted, shown = (
            mask_spans(whole, shapes, start, stop)
            for stop in (len(before), focus_end, min(end, public))
        )
        return shown + masked, (len(lead), len(highlighted))


def _most_specific(findings: Iterable[Finding]) -> list[Finding]:
    """Text is often scored both whole and in pieces. Keep one finding for it, on the piece."""
    by_field: dict[str, Finding] = {}
    for finding in findings:
        by_field.setdefault(finding.field, finding)
    return [
        finding
        for field, finding in by_field.items()
        if not any(other != field and _is_inside(other, field) for other in by_field)
    ]


def _is_inside(inner: str, outer: str) -> bool:
    return outer == "input" or inner.startswith(outer + ".")
