"""From labelled rows to the samples that the network learns from."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np
import polars as pl

from bartizan.learn.web.rows import BENIGN, GENERATED
from bartizan.learn.web.tokenise import split_texts
from bartizan.native.records import Array
from bartizan.web.payload.context import IN_PATH, NO_CONTEXT
from bartizan.web.payload.inputs import FieldText

_BENIGN_SHARE = 0.6
_GENERATED_WEIGHT = 3  # counts as this many sources: its labels are sure, and its rows varied
_FULL_CLASS = 80_000  # a class with fewer samples gets a smaller share, or they would be memorised
_PLAIN_ATTACKS = "code", "ssrf", "nosql"  # that may be no more than a name or a host
_MAX_REPEATS = 200
_DIGITS = re.compile(rb"\d+")

_Key: TypeAlias = tuple[bytes, int]
_Same = TypeVar("_Same")


class Sample(NamedTuple):
    """One training example: a benign field, or the fields of an attack, one with its payload."""

    fields: tuple[FieldText, ...]
    label: str
    source: str

    def with_text(self, text: bytes, source: str) -> "Sample":
        """A copy of a sample of one field, with other text in the same place."""
        return Sample((self.fields[0]._replace(text=text),), self.label, source)


def is_placed(field: FieldText, source: str) -> bool:
    """Whether the field's label may hold only in its own context."""
    return field.context == IN_PATH or (source == GENERATED and field.context != NO_CONTEXT)


def telling_fields(fields: Sequence[FieldText], label: str) -> list[FieldText]:
    """Leave out the plain fields, such as a path or host, where they cannot be the attack."""
    if label == "probe":
        return [field for field in fields if field.context == IN_PATH] or list(fields)
    if label in _PLAIN_ATTACKS:
        return [field for field in fields if not (field.is_plain and field.context == IN_PATH)]
    return [field for field in fields if not field.is_plain]


def samples_from_rows(rows: pl.DataFrame, as_paper: bool) -> Iterator[Sample]:
    """Make one sample of each row, from all the fields that would be scored."""
    for (form,), group in rows.group_by("form", maintain_order=True):
        split = split_texts(group["text"].to_list(), form, as_paper)
        for fields, label, source in zip(split, group["label"], group["source"], strict=True):
            if label != BENIGN:
                fields = telling_fields(fields, label) or fields * (source == GENERATED)
            if fields:
                yield Sample(tuple(fields), label, source)


def normalise(field: FieldText) -> bytes:
    """Drop the differences of case and numbers, to compare fields. An address is its numbers."""
    text = field.text.lower()
    return text if field.is_plain and field.context != IN_PATH else _DIGITS.sub(b"0", text)


class _Repeats(dict[_Same, list[Sample]]):
    """Samples that count as the same: the first, and some of those that were generated."""

    def add(self, key: _Same, sample: Sample) -> None:
        repeats = self.setdefault(key, [])
        if not repeats or (sample.source == GENERATED and len(repeats) < _MAX_REPEATS):
            repeats.append(sample)


def distinct_fields(samples: Sequence[Sample]) -> list[Sample]:
    """Remove repeats, and give each benign field a sample of its own.

    An attack is labelled as a whole, so it keeps the fields that no benign row has: one of those
    holds the payload. A benign field that equals a generated attack is dropped as mislabelled.
    Generated samples keep their repeats: a grammar repeats what is short and common, such as `|id`.
    """

    def key(field: FieldText, source: str) -> _Key:
        return normalise(field), field.context * is_placed(field, source)

    benign, attacks = _Repeats[_Key](), _Repeats[tuple[_Key, ...]]()
    for fields, label, source in samples:
        for field in fields if label == BENIGN else ():
            benign.add(key(field, source), Sample((field,), BENIGN, source))
    for (field, *others), label, source in samples:
        if source == GENERATED and label != BENIGN and not others:
            benign.pop(key(field, source), None)
    for fields, label, source in (sample for sample in samples if sample.label != BENIGN):
        if keys := {own: field for field in fields if (own := key(field, source)) not in benign}:
            attacks.add(tuple(keys), Sample(tuple(keys.values()), label, source))
    # A row whose payload also stands alone in another row has nothing more to teach.
    informative = (
        repeats
        for keys, repeats in attacks.items()
        if len(keys) == 1 or not any((own,) in attacks for own in keys)
    )
    return [sample for repeats in (*benign.values(), *informative) for sample in repeats]


def draw_chances(samples: Sequence[Sample]) -> Array:
    """The chance of drawing each sample.

    Attack classes share by their sizes, up to a limit. Within a class, a source counts by the
    square root of its size, so that one scanner's near-copies do not drown a short, varied list.
    """
    sizes = Counter((sample.label, sample.source) for sample in samples)
    each = {
        key: size**-0.5 * (_GENERATED_WEIGHT if key[1] == GENERATED else 1)
        for key, size in sizes.items()
    }
    weights = np.array([each[sample.label, sample.source] for sample in samples])
    labels = np.array([sample.label for sample in samples])
    classes = Counter(sample.label for sample in samples if sample.label != BENIGN)
    shares = {label: min(size, _FULL_CLASS) for label, size in classes.items()}
    scale = (1 - _BENIGN_SHARE) / max(sum(shares.values()), 1)
    for label, share in [*shares.items(), (BENIGN, _BENIGN_SHARE / scale)]:
        weights[labels == label] *= share * scale / weights[labels == label].sum()
    return weights
