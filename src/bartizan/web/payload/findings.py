"""The kernels that describe an input's flagged fields, in text that is safe to show."""

from typing import Annotated

import numpy as np

from bartizan.alerts.verdict import MAX_FINDINGS
from bartizan.native.jit import inlined, kernel
from bartizan.native.records import Array, Bool, Bytes, Float, Long, Span, layout
from bartizan.native.utf8 import advance, copy, copy_valid, count_characters
from bartizan.web.payload import chars
from bartizan.web.payload.chars import literal
from bartizan.web.payload.fields import MAX_DEPTH, MAX_FIELDS, NO_PARENT, Field, RequestPart, Tree
from bartizan.web.payload.inputs import ROOT_NAMES, Input
from bartizan.web.payload.masking.classes import IN_SHOWN_NAME, SPACE, is_in, skip
from bartizan.web.payload.masking.names import SecretWords, is_secret_name
from bartizan.web.payload.masking.shapes import (
    copy_masking_shapes,
    copy_unmarked,
    mark_shapes,
    write_mask,
)
from bartizan.web.payload.masking.values import public_end

_CONTEXT = 48  # characters shown on each side of the highlight
_MAX_HIGHLIGHT = 160
_MAX_NAME, _MAX_SHOWN_NAME = 256, 64
_LONGEST_SECRET = 16 << 10  # how far before the evidence a secret's name is looked for
_MAX_ANCESTORS = 2 * MAX_DEPTH
_MAX_FOUND = 1 << 13

# The text of findings fills a buffer from its start, and scratch room follows.
# A finding's name is written twice, and masking may double each name within it.
_MOST_PER_INPUT = MAX_FINDINGS * 4 * _MAX_NAME * (_MAX_ANCESTORS + 8)
_SCRATCH = 2 * _MOST_PER_INPUT
TEXT_SIZE = _SCRATCH + 32 * _LONGEST_SECRET

_OWN_NAMES = [*ROOT_NAMES, *(part.name.lower() for part in RequestPart), "input"]
_OWN_TEXT = literal("".join(_OWN_NAMES).encode())
_OWN_STARTS = np.cumsum([0, *map(len, _OWN_NAMES)])
_FIRST_PART, _INPUT = len(ROOT_NAMES), len(_OWN_NAMES) - 1

# The places in `Found.bounds`. A secret field has no evidence, so its last four are equal.
NAME, EVIDENCE, HIGHLIGHT, AFTER_HIGHLIGHT, END = range(5)


class Found:
    """One finding, as the kernel writes it."""

    input: Long
    attack: Long
    length: Long
    bounds: Annotated[Array, np.int64, END + 1]  # in bytes of the report's text
    highlight: Annotated[Array, np.int64, 2]  # in characters of the evidence
    logit: Float
    is_secret: Bool


class Reporter:
    """The settings of the findings, and those that one call has written so far."""

    found: Annotated[Array, layout(Found), _MAX_FOUND]
    is_excused: Annotated[Array, np.uint8, MAX_FIELDS + 1]  # for each field
    strongest: Annotated[Array, np.int64, MAX_FINDINGS + 1]  # fields
    names: Annotated[Array, np.int64, (MAX_FINDINGS, 2)]  # their spans
    is_secret: Annotated[Array, np.uint8, MAX_FINDINGS]
    ancestors: Annotated[Array, np.int64, _MAX_ANCESTORS]
    size: Long
    text_size: Long
    threshold: Float


@kernel
def has_room(reporter: Reporter) -> bool:
    """Whether the findings of one more input are sure to fit."""
    return reporter.size + MAX_FINDINGS <= _MAX_FOUND and reporter.text_size <= _MOST_PER_INPUT


@kernel
def _rank_fields(reporter: Reporter, tree: Tree) -> int:
    """List the flagged fields, strongest first, and return how many are kept."""
    count, ranked = 0, reporter.strongest
    for index in range(tree.size):
        field: Field = tree.fields[index]
        if field.scored and field.logit >= reporter.threshold and not reporter.is_excused[index]:
            place = count
            while place and tree.fields[ranked[place - 1]].logit < field.logit:
                ranked[place], place = ranked[place - 1], place - 1
            ranked[place], count = index, min(count + 1, MAX_FINDINGS)
    return count


@kernel
def _write_own_name(name: int, text: Bytes, at: int) -> int:
    for place in range(_OWN_STARTS[name], _OWN_STARTS[name + 1]):
        text[at] = _OWN_TEXT[place]
        at += 1
    return at


@kernel
def _write_dot(text: Bytes, start: int, at: int) -> int:
    text[at] = chars.DOT
    return at + (at > start)


@kernel
def _is_showable(text: Bytes, name: Span) -> bool:
    """Any other name may be a part of a payload or of a secret."""
    start, end = name
    is_short = count_characters(text, start, end) <= _MAX_SHOWN_NAME
    return is_short and skip(text, start, end, IN_SHOWN_NAME) == end


@inlined
def _list_ancestors(reporter: Reporter, tree: Tree, index: int) -> int:
    count = 0
    while index != NO_PARENT and count < _MAX_ANCESTORS:
        reporter.ancestors[count], index = index, tree.fields[index].parent + 0
        count += 1
    return count if index == NO_PARENT else 0


@inlined
def _write_names(
    reporter: Reporter,
    words: SecretWords,
    tree: Tree,
    index: int,
    text: Bytes,
    name: Span,
    most: int,
) -> tuple[int, bool]:
    """Extend `name` by at most so many names on the way down to a field, and stop at a secret one.

    Return where it ends, and whether the field is secret.
    """
    (start, at), shown, is_cookie = name, 0, False
    count = _list_ancestors(reporter, tree, index)
    for level in range(count - 1, -1, -1):
        field: Field = tree.fields[reporter.ancestors[level]]
        if field.part and shown < most:
            is_cookie |= not shown and field.part == RequestPart.COOKIE.value
            at = _write_own_name(_FIRST_PART + field.part, text, _write_dot(text, start, at))
            shown += 1
        if field.name_start < field.name_end:
            written = max(field.name_start, field.name_end - _MAX_NAME), field.name_end + 0
            own = _SCRATCH + 0, copy_valid(tree.text, written, text, _SCRATCH + 0)
            if shown < most and _is_showable(text, own):
                at = copy_masking_shapes(text, own, _write_dot(text, start, at), own[1])
                shown += 1
            if is_cookie or is_secret_name(words, text, own, own[1]):
                return at, True
    return at, is_cookie or not count


@kernel
def _is_superseded(reporter: Reporter, text: Bytes, place: int, count: int) -> bool:
    """Text is often scored both whole and in pieces. One finding is kept for it, on the piece."""
    start, length = reporter.names[place, 0], reporter.names[place, 1] - reporter.names[place, 0]
    is_whole = length == len("input")
    for offset in range(length * is_whole):
        is_whole &= text[start + offset] == _OWN_TEXT[_OWN_STARTS[_INPUT] + offset]
    for other in range(count):
        at, end, same = reporter.names[other, 0], reporter.names[other, 1], 0
        while same < min(length, end - at) and text[start + same] == text[at + same]:
            same += 1
        if same == length == end - at:
            if other < place:
                return True
        elif is_whole or (same == length and text[at + same] == chars.DOT):
            return True
    return False


@kernel
def _copy_surroundings(tree: Tree, field: Field, text: Bytes) -> tuple[int, int, int]:
    """Copy a field's evidence, and what may bear on it, to the scratch room.

    Return where the highlight starts and ends there, and where the copy ends.
    """
    start, end = field.start - field.moved_by, field.end - field.moved_by
    first = min(start + field.evidence_start, end)
    end = min(end, first + 4 * (_MAX_HIGHLIGHT + _CONTEXT))
    last = max(first, min(start + field.evidence_end, end))
    first_at = copy_valid(
        tree.text, (max(first - _LONGEST_SECRET, start), first), text, _SCRATCH + 0
    )
    last_at = copy_valid(tree.text, (first, last), text, first_at)
    end_at = copy_valid(tree.text, (last, end), text, last_at)
    return first_at, advance(text, first_at, last_at, _MAX_HIGHLIGHT), end_at


@inlined
def _write_evidence(
    words: SecretWords, tree: Tree, field: Field, text: Bytes, found: Found
) -> bool:
    """Return False, with nothing written, if the highlight lies within a secret."""
    first, last, free = _copy_surroundings(tree, field, text)
    whole, bounds = (_SCRATCH + 0, free), found.bounds
    public = public_end(words, text, whole, free)
    if public <= first:
        return False
    start, end = advance(text, first, whole[0], _CONTEXT), advance(text, last, free, _CONTEXT)
    while last > first and is_in(text, last - 1, last, SPACE):
        last -= 1
    mark_shapes(text, whole, free)
    stops = start, first, min(last, public), min(end, public)
    for part in range(3):
        span, at = (stops[part], stops[part + 1]), bounds[EVIDENCE + part]
        bounds[EVIDENCE + part + 1] = copy_unmarked(text, span, free - whole[0], start, at)
    if public < end:
        bounds[END] = write_mask(text, bounds[END])
    for side in range(2):
        found.highlight[side] = count_characters(text, bounds[EVIDENCE], bounds[HIGHLIGHT + side])
    return True


@inlined
def describe(
    reporter: Reporter, words: SecretWords, tree: Tree, item: Input, row: int, text: Bytes
) -> None:
    """Add the findings of the input that `tree` holds, which is number `row` of its batch."""
    count, at = _rank_fields(reporter, tree), reporter.text_size
    for place in range(count):
        root = at, _write_own_name(item.root + 0, text, at)
        # Of a secret input, only the part of a whole request that a field lies in is safe to name.
        most = (root[0] == root[1]) + 0 if item.is_secret else 2 * _MAX_ANCESTORS
        index = reporter.strongest[place]
        at, is_secret = _write_names(reporter, words, tree, index, text, root, most)
        at = _write_own_name(_INPUT + 0, text, at) if at == root[0] else at
        reporter.names[place, 0], reporter.names[place, 1] = root[0], at
        reporter.is_secret[place] = is_secret or item.is_secret
    for place in range(count):
        if _is_superseded(reporter, text, place, count):
            continue
        field: Field = tree.fields[reporter.strongest[place]]
        found: Found = reporter.found[reporter.size]
        found.input, found.attack, found.logit = row, field.attack, field.logit
        found.length, found.bounds[NAME] = field.end - field.start, at
        at = copy(text, (reporter.names[place, 0], reporter.names[place, 1]), text, at)
        for bound in range(EVIDENCE, END + 1):
            found.bounds[bound] = at
        is_secret = reporter.is_secret[place] != 0
        found.is_secret = is_secret or not _write_evidence(words, tree, field, text, found)
        at, reporter.size = found.bounds[END], reporter.size + 1
    reporter.text_size = at
