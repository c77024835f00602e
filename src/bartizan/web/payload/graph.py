"""The forward pass: a field's words -> their graph -> two convolutions -> a read-out.

`bartizan.learn.web.gcn` holds the same pass in JAX, and a test keeps the two equal. A long
field is worked through in tiles that overlap by all that a node can see, so tiling changes nothing.
"""

from typing import Annotated, Any

import numpy as np

from bartizan.native.hash_table import look_up
from bartizan.native.jit import inlined, kernel
from bartizan.native.records import Array, Long
from bartizan.native.vectors import load, peak, relu, store
from bartizan.web.payload.weights import (
    CLASSES,
    MAX_VOCABULARY,
    MAX_WIDTH,
    MAX_WINDOW,
    NEVER,
    PMI_RELATION,
    REACH,
    RELATIONS,
    Weights,
)
from bartizan.web.payload.words import EDGE, GRAMS, Words

TILE = 512
_HOPS = 3  # that a node can see: two convolutions, and the degrees of the farthest nodes
MAX_OVERLAP = _HOPS * MAX_WINDOW  # words on each side that can change a word's score
FIRST = MAX_WINDOW  # empty nodes lie on both sides of a tile, so loops need no edge cases
_NODES = TILE + 2 * (_HOPS + 1) * MAX_WINDOW
_ONE = np.float32(1)


class Graph:
    """Working memory for the forward pass over one tile, which is a stretch of a field's words.

    A node is one occurrence of a word.
    """

    hidden: Annotated[Array, np.float32, (_NODES, MAX_WIDTH)]
    messages: Annotated[Array, np.float32, (_NODES, RELATIONS, CLASSES)]
    zeros: Annotated[Array, np.float32, (1, RELATIONS, CLASSES)]
    logits: Annotated[Array, np.float32, (_NODES, CLASSES)]
    edges: Annotated[Array, np.float32, (MAX_WINDOW, _NODES)]  # [d, n] joins n to n - d
    scales: Annotated[Array, np.float32, _NODES]  # 1 / sqrt(degree)
    ids: Annotated[Array, np.uint32, _NODES]
    totals: Annotated[Array, np.float64, CLASSES]  # of a field's logits, for the mean read-out
    words: Long  # in those totals
    context: Long  # the id of the node that is joined to every word
    window: Long  # the model's, or less if the field has fewer words
    muted: Long  # a bit for each class that is not to be reported


@kernel
def pair_key(left: Any, right: Any) -> Any:
    """The hash key of an edge between two word ids, in either order. It also takes arrays."""
    return (left + right) * MAX_VOCABULARY + abs(left - right)


@kernel
def _place_words(weights: Weights, batch: Words, first_word: int, end: int, graph: Graph) -> None:
    for node in range(FIRST, end):
        word = batch.words[first_word + node - FIRST]
        known = int(look_up(weights.ids, word.key))
        graph.ids[node] = max(known, word.shape)  # every known id is above every shape
    for node in range(end, end + max(REACH, graph.window)):
        graph.ids[node] = EDGE
        store(graph.messages, (node,), load(graph.zeros, (0,)))
        for distance in range(1, graph.window):
            graph.edges[distance, node] = 0


@kernel
def _add_pmi_edges(weights: Weights, end: int, graph: Graph) -> None:
    """Join words by their positive PMI, add self-loops, and normalise symmetrically."""
    ids, edges, scales = graph.ids, graph.edges, graph.scales
    for node in range(FIRST, end):
        scales[node] = _ONE
    # Nodes are innermost and indices unsigned, so that LLVM vectorises these loops.
    for distance in range(1, graph.window):
        for node in range(FIRST, end):
            key = pair_key(np.int64(ids[node]), np.int64(ids[np.uint64(node - distance)]))
            edges[distance, node] = look_up(weights.pmi, key)
        for node in range(FIRST, end):
            scales[node] += edges[distance, node] + edges[distance, np.uint64(node + distance)]
    for node in range(FIRST, end):
        scales[node] = _ONE / np.sqrt(scales[node])
        edges[0, node] = scales[node] * scales[node]
    for distance in range(1, graph.window):
        for node in range(FIRST, end):
            edges[distance, node] *= scales[node] * scales[np.uint64(node - distance)]


@kernel
def _convolve_words(
    weights: Weights, batch: Words, first_word: int, end: int, graph: Graph
) -> None:
    sent, ids, edges = weights.messages, graph.ids, graph.edges
    for node in range(FIRST, end):
        total, grams = (
            load(weights.contexts, (graph.context,)),
            batch.words[first_word + node - FIRST].grams,
        )
        for gram in range(GRAMS):
            total += load(weights.grams, (grams[gram],))
        for relation in range(PMI_RELATION):
            total += load(sent, (ids[node + relation - REACH], relation))
        linked = load(sent, (ids[node], PMI_RELATION)) * edges[0, node]
        for distance in range(1, graph.window):
            before, after = node - distance, node + distance
            total += load(sent, (ids[before], PMI_RELATION)) * edges[distance, node]
            linked += load(sent, (ids[after], PMI_RELATION)) * edges[distance, after]
        store(graph.hidden, (node,), relu(total + linked))


@kernel
def _compute_messages(weights: Weights, end: int, graph: Graph) -> None:
    second, hidden = weights.second_weights, graph.hidden
    for node in range(FIRST, end):
        even = odd = load(graph.zeros, (0,))  # two sums, so that neither waits for the other
        for unit in range(0, MAX_WIDTH, 2):
            even += load(second, (unit,)) * hidden[node, unit]
            odd += load(second, (unit + 1,)) * hidden[node, unit + 1]
        store(graph.messages, (node,), even + odd)


@kernel
def _convolve_hidden(weights: Weights, end: int, graph: Graph) -> None:
    sent, edges = graph.messages, graph.edges
    for node in range(FIRST, end):
        total = load(weights.second_bias, (0,))
        for relation in range(PMI_RELATION):
            total += load(sent, (node + relation - REACH, relation))
        linked = load(sent, (node, PMI_RELATION)) * edges[0, node]
        for distance in range(1, graph.window):
            before, after = node - distance, node + distance
            total += load(sent, (before, PMI_RELATION)) * edges[distance, node]
            linked += load(sent, (after, PMI_RELATION)) * edges[distance, after]
        store(graph.logits, (node,), total + linked)


@kernel
def start_field(weights: Weights, context: int, graph: Graph) -> None:
    graph.words, graph.context = 0, int(look_up(weights.context_ids, context))
    for attack in range(CLASSES):
        graph.totals[attack] = 0


@kernel
def strongest_mean(graph: Graph) -> tuple[float, int]:
    """Return the highest mean logit over the field's words, and its class."""
    attack = 0
    for other in range(1, CLASSES):
        if graph.totals[other] > graph.totals[attack]:
            attack = other
    return NEVER if graph.muted >> attack & 1 else graph.totals[attack] / graph.words, attack


@kernel
def _strongest_class(graph: Graph, node: int) -> int:
    strongest = 0
    for other in range(1, CLASSES):
        if graph.logits[node, other] > graph.logits[node, strongest]:
            strongest = other
    return strongest


@inlined
def build_tile(weights: Weights, batch: Words, tile: int, graph: Graph) -> tuple[int, int]:
    """Build the graph around the words from `tile` on; return its first word and its end."""
    overlap = _HOPS * max(REACH, weights.window - 1)
    first_word = max(tile - overlap, 0)
    end = FIRST + min(tile + TILE + overlap, batch.size) - first_word
    graph.window = min(weights.window, batch.size)
    _place_words(weights, batch, first_word, end, graph)
    _add_pmi_edges(weights, end, graph)
    return first_word, end


@kernel
def score_words(
    weights: Weights, batch: Words, first: int, last: int, graph: Graph
) -> tuple[float, int, int]:
    """Return the highest logit of the words from `first` up to `last`, its class, and its word.

    A word whose strongest class is muted is ignored, so that it cannot hide a reported attack.
    """
    best, attack, best_word = NEVER, 0, first
    graph.words += last - first
    for tile in range(first, last, TILE):
        first_word, end = build_tile(weights, batch, tile, graph)
        _convolve_words(weights, batch, first_word, end, graph)
        _compute_messages(weights, end, graph)
        _convolve_hidden(weights, end, graph)
        best_node = 0
        for node in range(FIRST + tile - first_word, FIRST + min(tile + TILE, last) - first_word):
            logit = peak(load(graph.logits, (node,)))
            if graph.muted and graph.muted >> _strongest_class(graph, node) & 1:
                logit = NEVER
            if logit > best:
                best, best_node = logit, node
            for other in range(CLASSES * weights.reads_out_mean):
                graph.totals[other] += graph.logits[node, other]
        if best_node:
            attack, best_word = _strongest_class(graph, best_node), first_word + best_node - FIRST
    return best, attack, best_word
