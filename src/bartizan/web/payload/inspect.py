"""The one kernel behind every check, scan and evaluation: inputs in, logits out."""

from typing import Annotated

import numpy as np

from bartizan.native.jit import entry_point, inlined, kernel
from bartizan.native.records import Bytes, Span, layout
from bartizan.web.payload import score_cache
from bartizan.web.payload.context import root_context
from bartizan.web.payload.fields import MAX_INPUT, NO_PARENT, Field, Kind, Tree, add_field, span_of
from bartizan.web.payload.findings import Reporter, describe, has_room
from bartizan.web.payload.graph import MAX_OVERLAP, Graph, score_words, start_field, strongest_mean
from bartizan.web.payload.inputs import Input, Inputs
from bartizan.web.payload.masking.names import SecretWords
from bartizan.web.payload.paper_words import read_paper_words
from bartizan.web.payload.split.tree import decode_fully, split_input, unwrap
from bartizan.web.payload.weights import NEVER, REACH, Weights
from bartizan.web.payload.words import Words, read_words

_FIELD_OF_VIEW = 2 * REACH


class Workspace:
    """All the memory that inspection needs. It keeps the fields of the last input."""

    graph: Annotated[Graph, layout(Graph)]
    tree: Annotated[Tree, layout(Tree)]
    words: Annotated[Words, layout(Words)]
    reporter: Annotated[Reporter, layout(Reporter)]
    score_cache: Annotated[score_cache.ScoreCache, layout(score_cache.ScoreCache)]


@inlined
def start_tree(tree: Tree, data: Bytes, item: Input) -> Field:
    """Start the tree afresh from an input, and return its root."""
    start, end = item.start, min(item.end, len(data))
    size = min(end - start, MAX_INPUT)
    for offset in range(size):
        tree.text[offset] = data[np.uint64(start + offset)]
    tree.text_size, tree.size, tree.complete = size, 0, size == end - start
    tree.values, tree.depth, tree.has_binary_body = 0, 0, False
    root: Field = tree.fields[
        add_field(tree, NO_PARENT, (0, size), item.kind + 0, item.escapes + 0)
    ]
    root.repeats, root.context = item.repeats, root_context(item)
    return root


@inlined
def read_whole(tree: Tree, root: Field) -> None:
    """As the paper reads it: the whole input is one sample."""
    unwrap(tree, root)
    root.kind, root.scored = Kind.TEXT.value, True
    decode_fully(tree, root)


@inlined
def read_fields(tree: Tree, data: Bytes, item: Input, as_paper: bool) -> None:
    root = start_tree(tree, data, item)
    if as_paper:
        read_whole(tree, root)
    else:
        split_input(tree)


@kernel
def read_field_words(text: Bytes, at: int, field: Span, found: Words, as_paper: bool) -> int:
    if as_paper:
        return read_paper_words(text, at, field[1], found)
    return read_words(text, at, field, found)


@kernel
def _mark_evidence(field: Field, found: Words, peak: int) -> None:
    first, after = peak - _FIELD_OF_VIEW, peak + _FIELD_OF_VIEW + 1
    end = found.words[after].start if after < found.size else field.end
    field.evidence_start = found.words[first].start - field.start if first > 0 else 0
    field.evidence_end = end - field.start


@kernel
def _score_field(work: Workspace, network: Weights, field: Field) -> None:
    """Batches of words overlap by all that a word can see, so batching changes no score."""
    found, span = work.words, span_of(field)
    at, first = span[0], 0
    start_field(network, field.context, work.graph)
    while True:
        at = read_field_words(work.tree.text, at, span, found, network.reads_as_paper)
        last = found.size - MAX_OVERLAP * (at < span[1])
        logit, attack, peak = score_words(network, found, first, last, work.graph)
        if first == 0 or logit > field.logit:
            field.logit, field.attack = logit, attack
            _mark_evidence(field, found, peak)
        if last == found.size:
            break
        at, first = found.words[last - MAX_OVERLAP].start + 0, MAX_OVERLAP
    if network.reads_out_mean and work.graph.words:
        field.logit, field.attack = strongest_mean(work.graph)


@inlined
def _score_or_recall(work: Workspace, network: Weights, field: Field) -> None:
    if not score_cache.admits(work.score_cache, field):
        _score_field(work, network, field)
        return
    entry = score_cache.entry_for(work.score_cache, work.tree.text, field)
    if not score_cache.recall(entry, work.tree.text, field):
        _score_field(work, network, field)
        score_cache.remember(entry, work.tree.text, field)


@entry_point
def inspect(
    work: Workspace,
    network: Weights,
    words: SecretWords,
    report: Bytes,
    inputs: Inputs,
    data: Bytes,
) -> int:
    """Give each input the result of its highest-scoring field, and describe the flagged fields.

    Return how many inputs were inspected before the room for findings, or `report` for their text,
    was full.
    """
    work.reporter.size = work.reporter.text_size = 0
    for row in range(len(inputs)):
        item: Input = inputs[row]
        read_fields(work.tree, data, item, network.reads_as_paper)
        logit, item.attack = NEVER, 0
        for index in range(work.tree.size):
            field: Field = work.tree.fields[index]
            field.scored &= network.reads_plain or not field.is_plain
            if field.scored:
                _score_or_recall(work, network, field)
                if field.logit > logit:
                    logit, item.attack = field.logit, field.attack
        item.logit, item.complete = logit, work.tree.complete
        if item.root and item.logit >= work.reporter.threshold:
            describe(work.reporter, words, work.tree, item, row, report)
            if not has_room(work.reporter):
                return row + 1
    return len(inputs)
