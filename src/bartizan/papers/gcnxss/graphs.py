"""Parts of a GCNXSS prediction on their own: graph building to time, and hidden nodes to probe."""

import jax
import numpy as np
import polars as pl

from bartizan.learn.web.batches import NO_SAMPLE, Batch, BatchPacker
from bartizan.learn.web.fitting import Checkpoint
from bartizan.learn.web.gcn import GCN, read_out
from bartizan.learn.web.rows import BENIGN
from bartizan.learn.web.samples import Sample
from bartizan.learn.web.tokenise import tokenise
from bartizan.learn.web.vocabulary import word_ids
from bartizan.native.jit import entry_point
from bartizan.native.records import Array, Bytes, allocate
from bartizan.papers.gcnxss.urls import decode
from bartizan.web.payload.fields import Kind, span_of
from bartizan.web.payload.graph import TILE, build_tile
from bartizan.web.payload.inputs import FieldText, Inputs, pack
from bartizan.web.payload.inspect import Workspace, read_whole, start_tree
from bartizan.web.payload.paper_words import read_paper_words
from bartizan.web.payload.weights import Weights

_BATCH_NODES = 1 << 15


@entry_point
def _build(work: Workspace, network: Weights, data: Bytes, inputs: Inputs) -> None:
    for row in range(len(inputs)):
        root = start_tree(work.tree, data, inputs[row])
        read_whole(work.tree, root)
        at, end = span_of(root)
        while at < end:
            at = read_paper_words(work.tree.text, at, end, work.words)
            for tile in range(0, work.words.size, TILE):
                build_tile(network, work.words, tile, work.graph)


class GraphBuilder:
    """Builds the word graphs of texts without scoring them, with the kernels of `Detector`."""

    def __init__(self, network: Array) -> None:
        self._network, self._work = network, allocate(Workspace)

    def build(self, texts: list[str]) -> Array:
        """Return the `Graph` record of the last text."""
        _build(self._work, self._network, *pack(texts, Kind.URL.value))
        return self._work["graph"]


@jax.jit
def _mean_hidden(network: GCN, batch: Batch) -> jax.Array:
    return read_out(network.hidden(batch.graphs), batch.graphs.samples, len(batch.labels), "mean")


def embed(checkpoint: Checkpoint, texts: pl.Series, window: int) -> Array:
    """Each text's mean hidden node. With a `window` of 1 there are no edges."""
    fields = [field[: _BATCH_NODES // 2] for field in decode(texts)]
    tokens = tokenise(fields, as_paper=True)
    samples = [Sample((FieldText(field),), BENIGN, "") for field in fields]
    ids = word_ids(tokens, checkpoint.vocabulary)
    packer = BatchPacker(samples, tokens, ids, checkpoint.edges, window)
    batches = packer.batches(np.arange(len(samples)), _BATCH_NODES, 0, np.random.default_rng(0))
    return np.concatenate(
        [np.asarray(_mean_hidden(checkpoint.network, b))[b.labels != NO_SAMPLE] for b in batches]
    )
