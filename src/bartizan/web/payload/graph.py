"""The forward pass: a field's words -> their graph -> two convolutions -> a read-out.

`bartizan.learn.payload.gcn` holds the same pass in JAX, and a test keeps the two equal. A long
field is worked through in tiles that overlap by all that a node can see, so tiling changes nothing.
"""

from typing import Annotated, Any

import numpy as np

from bartizan.native.hash_table import look_up
from bartizan.native.jit import inlined, kernel
from bartizan.native.records import Array, Long
from bartizan.native.vectors import load, relu, store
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
    """One tile. A node is one occurrence of a word."""

    hidden: Annotated[Array, np.float32, (_NODES, MAX_WIDTH)]
    messages: Annotated[Array, np.float32, (_NODES, RELATIONS, CLASSES)]
    silence: Annotated[Array, np.float32, (1, RELATIONS, CLASSES)]
    logits: Annotated[Array, np.float32, (_NODES, CLASSES)]
    edges: Annotated[Array, np.float32, (_NODES, MAX_WINDOW)]  # [n, d] joins n to n - d
    scales: Annotated[Array, np.float32, _NODES]  # 1 / sqrt(degree)
    ids: Annotated[Array, np.uint32, _NODES]
    totals: Annotated[Array, np.float64, CLASSES]  # of a field's logits, for the mean read-out
    words: Long  # in those totals
    window: Long  # the network's, or less if the field has fewer words
    muted: Long  # a bit for each class that is not to be reported


@kernel
def pair_key(one: Any, other: Any) -> Any:
    """The same number for both orders of two ids, or of two arrays of them."""
    return (one + other) * MAX_VOCABULARY + abs(one - other)


@kernel
def _place_words(network: Weights, found: Words, first_word: int, end: int, graph: Graph) -> None:
    for node in range(FIRST, end):
        word = found.words[first_word + node - FIRST]
        known = int(look_up(network.ids, word.key))
        graph.ids[node] = max(known, word.shape)  # every known id is above every shape
    for node in range(end, end + max(REACH, graph.window)):
        graph.ids[node] = EDGE
        store(graph.messages, (node,), load(graph.silence, (0,)))
        for distance in range(1, graph.window):
            graph.edges[node, distance] = 0


@kernel
def _link(network: Weights, end: int, graph: Graph) -> None:
    """Join words by their positive PMI, add self-loops, and normalise symmetrically."""
    for node in range(FIRST, end):
        for distance in range(1, graph.window):
            key = pair_key(np.int64(graph.ids[node]), np.int64(graph.ids[node - distance]))
            graph.edges[node, distance] = look_up(network.pmi, key)
    for node in range(FIRST, end):
        degree = _ONE
        for distance in range(1, graph.window):
            degree += graph.edges[node, distance] + graph.edges[node + distance, distance]
        scale = graph.scales[node] = _ONE / np.sqrt(degree)
        graph.edges[node, 0] = scale * scale
        for distance in range(1, graph.window):
            graph.edges[node, distance] *= scale * graph.scales[node - distance]


@kernel
def _convolve_words(network: Weights, end: int, graph: Graph) -> None:
    sent, ids, edges = network.messages, graph.ids, graph.edges
    for node in range(FIRST, end):
        total = load(network.first_bias, (0,))
        for relation in range(PMI_RELATION):
            total += load(sent, (ids[node + relation - REACH], relation))
        linked = load(sent, (ids[node], PMI_RELATION)) * edges[node, 0]
        for distance in range(1, graph.window):
            before, after = node - distance, node + distance
            total += load(sent, (ids[before], PMI_RELATION)) * edges[node, distance]
            linked += load(sent, (ids[after], PMI_RELATION)) * edges[after, distance]
        store(graph.hidden, (node,), relu(total + linked))


@kernel
def _send_hidden(network: Weights, end: int, graph: Graph) -> None:
    weights, hidden = network.second_weights, graph.hidden
    for node in range(FIRST, end):
        even = odd = load(graph.silence, (0,))  # two sums, so that neither waits for the other
        for unit in range(0, MAX_WIDTH, 2):
            even += load(weights, (unit,)) * hidden[node, unit]
            odd += load(weights, (unit + 1,)) * hidden[node, unit + 1]
        store(graph.messages, (node,), even + odd)


@kernel
def _convolve_hidden(
    network: Weights, found: Words, first_word: int, end: int, graph: Graph
) -> None:
    sent, edges = graph.messages, graph.edges
    for node in range(FIRST, end):
        total = load(network.second_bias, (0,))
        for relation in range(PMI_RELATION):
            total += load(sent, (node + relation - REACH, relation))
        linked = load(sent, (node, PMI_RELATION)) * edges[node, 0]
        for distance in range(1, graph.window):
            before, after = node - distance, node + distance
            total += load(sent, (before, PMI_RELATION)) * edges[node, distance]
            linked += load(sent, (after, PMI_RELATION)) * edges[after, distance]
        grams = found.words[first_word + node - FIRST].grams
        for length in range(GRAMS):
            linked += load(network.grams, (grams[length],))
        store(graph.logits, (node,), total + linked)


@kernel
def clear_totals(graph: Graph) -> None:
    graph.words = 0
    for attack in range(CLASSES):
        graph.totals[attack] = 0


@kernel
def strongest_mean(graph: Graph) -> tuple[float, int]:
    attack = 0
    for other in range(1, CLASSES):
        if graph.totals[other] > graph.totals[attack]:
            attack = other
    return NEVER if graph.muted >> attack & 1 else graph.totals[attack] / graph.words, attack


@kernel
def _is_reportable(graph: Graph, node: int) -> bool:
    """A word that speaks most for a muted class is ignored, so that it cannot drown the others."""
    loudest = 0
    for other in range(1, CLASSES):
        if graph.logits[node, other] > graph.logits[node, loudest]:
            loudest = other
    return not graph.muted >> loudest & 1


@inlined
def build_tile(network: Weights, found: Words, tile: int, graph: Graph) -> tuple[int, int]:
    """Build the graph around the words from `tile` on; return its first word and its end."""
    overlap = _HOPS * max(REACH, network.window - 1)
    first_word = max(tile - overlap, 0)
    end = FIRST + min(tile + TILE + overlap, found.size) - first_word
    graph.window = min(network.window, found.size)
    _place_words(network, found, first_word, end, graph)
    _link(network, end, graph)
    return first_word, end


@kernel
def score_words(
    network: Weights, found: Words, first: int, last: int, graph: Graph
) -> tuple[float, int, int]:
    """Return the highest logit of the words from `first` up to `last`, its class, and its word."""
    best, attack, peak = NEVER, 0, first
    graph.words += last - first
    for tile in range(first, last, TILE):
        first_word, end = build_tile(network, found, tile, graph)
        _convolve_words(network, end, graph)
        _send_hidden(network, end, graph)
        _convolve_hidden(network, found, first_word, end, graph)
        for word in range(tile, min(tile + TILE, last)):
            node = FIRST + word - first_word
            for other in range(CLASSES):
                logit = graph.logits[node, other]
                graph.totals[other] += logit
                if logit > best and (not graph.muted or _is_reportable(graph, node)):
                    best, attack, peak = logit, other, word
    return best, attack, peak
