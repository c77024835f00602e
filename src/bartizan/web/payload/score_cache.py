"""Scores of fields seen before, since a site's user agents, paths and parameters repeat.

A hit compares the whole text, so a crafted collision cannot borrow another text's score.
"""

from typing import Annotated

import numpy as np

from bartizan.native.jit import kernel
from bartizan.native.records import Array, Bool, Bytes, Float, Int, Long, layout
from bartizan.web.payload.fields import Field, span_of

_SLOTS = 1 << 13
_MAX_LENGTH = 228


class CachedScore:
    """One cached text and its score."""

    context: Long
    text: Annotated[Bytes, np.uint8, _MAX_LENGTH]
    length: Int
    logit: Float
    attack: Int
    evidence_start: Int
    evidence_end: Int


class ScoreCache:
    """A fixed table of recent scores. A new text replaces the one in its slot."""

    entries: Annotated[Array, layout(CachedScore), _SLOTS]
    enabled: Bool


@kernel
def admits(score_cache: ScoreCache, field: Field) -> bool:
    """Whether the field is worth caching: it is short, and a header or part of a request."""
    repeats = field.repeats or field.depth > 0
    return score_cache.enabled and repeats and 0 < field.end - field.start <= _MAX_LENGTH


@kernel
def entry_for(score_cache: ScoreCache, text: Bytes, field: Field) -> CachedScore:
    """Return the slot for the field's text, which may hold another text."""
    start, end = span_of(field)
    digest = 0
    for offset in range(end - start):  # a weighted sum, because LLVM can vectorise one
        digest += text[np.uint64(start + offset)] * (offset * offset + 97)
    entry: CachedScore = score_cache.entries[digest & _SLOTS - 1]
    return entry


@kernel
def recall(entry: CachedScore, text: Bytes, field: Field) -> bool:
    """Give the field its remembered score, and return whether there was one."""
    start, end = span_of(field)
    difference = entry.length ^ end - start | entry.context ^ field.context
    for offset in range(end - start):
        difference |= entry.text[offset] ^ text[np.uint64(start + offset)]
    if difference:
        return False
    field.logit, field.attack = entry.logit, entry.attack
    field.evidence_start, field.evidence_end = entry.evidence_start, entry.evidence_end
    return True


@kernel
def remember(entry: CachedScore, text: Bytes, field: Field) -> None:
    start, end = span_of(field)
    for offset in range(end - start):
        entry.text[offset] = text[np.uint64(start + offset)]
    entry.length, entry.context = end - start, field.context
    entry.logit, entry.attack = field.logit, field.attack
    entry.evidence_start, entry.evidence_end = field.evidence_start, field.evidence_end
