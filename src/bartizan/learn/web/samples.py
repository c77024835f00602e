"""From labelled rows to the samples that the network learns from."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from bartizan.learn.web.rows import BENIGN, GENERATED
from bartizan.learn.web.tokenise import split_texts
from bartizan.native.records import Array

_BENIGN_SHARE = 0.65
_GENERATED_WEIGHT = 3  # counts as this many sources: its labels are sure, and its rows varied
_FULL_CLASS = 5000  # a class with fewer samples gets a smaller share, or they would be memorised
_DIGITS = re.compile(rb"\d+")


class Sample(NamedTuple):
    """One training example: a benign field, or the fields of an attack, one with its payload."""

    fields: tuple[bytes, ...]
    label: str
    source: str


def samples_from_rows(rows: pl.DataFrame, as_paper: bool) -> Iterator[Sample]:
    """Make one sample of each row, from all the fields that would be scored."""
    for (form,), group in rows.group_by("form", maintain_order=True):
        split = split_texts(group["text"].to_list(), form, as_paper)
        for fields, label, source in zip(split, group["label"], group["source"], strict=True):
            if fields:
                yield Sample(tuple(fields), label, source)


def normalise(field: bytes) -> bytes:
    """Drop the differences of case and numbers, to compare fields."""
    return _DIGITS.sub(b"0", field.lower())


def distinct_fields(samples: Sequence[Sample]) -> list[Sample]:
    """Remove repeats, and give each benign field a sample of its own.

    An attack is labelled as a whole, so it keeps the fields that no benign row has: one of those
    holds the payload. A benign field that equals a generated attack is dropped as mislabelled.
    """
    benign: dict[bytes, Sample] = {}
    for sample in samples:
        for field in sample.fields if sample.label == BENIGN else ():
            benign.setdefault(normalise(field), Sample((field,), BENIGN, sample.source))
    for (field, *others), label, source in samples:
        if source == GENERATED and label != BENIGN and not others:
            benign.pop(normalise(field), None)
    attacks: dict[tuple[bytes, ...], Sample] = {}
    for sample in samples:
        if fields := tuple(field for field in sample.fields if normalise(field) not in benign):
            attacks.setdefault(tuple(map(normalise, fields)), sample._replace(fields=fields))
    # A row whose payload also stands alone in another row has nothing more to teach.
    informative = (
        sample
        for fields, sample in attacks.items()
        if len(fields) == 1 or not any((field,) in attacks for field in fields)
    )
    return [*benign.values(), *informative]


def draw_chances(samples: Sequence[Sample]) -> Array:
    """The chance of drawing each sample.

    Attack classes share equally. Within a class, a source counts by the square root of its size,
    so that one scanner's thousands of near-copies do not drown a short, varied list.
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
    scale = (1 - _BENIGN_SHARE) / sum(shares.values())
    for label, share in [*shares.items(), (BENIGN, _BENIGN_SHARE / scale)]:
        weights[labels == label] *= share * scale / weights[labels == label].sum()
    return weights
