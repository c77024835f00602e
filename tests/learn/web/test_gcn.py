"""The Numba forward pass against the JAX one."""

from random import Random

import jax
import numpy as np
import pytest

from bartizan.learn.web.batches import BatchPacker
from bartizan.learn.web.contexts import Contexts
from bartizan.learn.web.gcn import GCN, read_out
from bartizan.learn.web.presets import PRESETS
from bartizan.learn.web.samples import Sample
from bartizan.learn.web.tokenise import tokenise
from bartizan.learn.web.vocabulary import choose_vocabulary, count_pmi, word_ids
from bartizan.web.detector.inspector import Inspector
from bartizan.web.payload.context import IN_PATH
from bartizan.web.payload.inputs import FieldText, pack_fields
from bartizan.web.payload.secrets import Secrets
from bartizan.web.payload.weights import assemble
from bartizan.web.payload.words import SHAPES

PHRASES = ["<svg onload=", "alert(1)", "or 1=1", "the cat sat", "é", "; ls", "'x'", "../", "a9b"]


@pytest.mark.parametrize("preset", PRESETS.values(), ids=PRESETS)
def test_numba_equals_jax(preset):
    random, architecture = Random(0), preset.architecture
    lengths = [*range(1, 40), 300, 1200]  # the last two span several tiles
    texts = [
        " ".join(["a", *random.choices(PHRASES, k=length), ")"]).encode() for length in lengths
    ]
    tokens = tokenise(texts, architecture.reading == "paper")
    vocabulary = choose_vocabulary(tokens, np.ones(len(texts)), 12, 1)
    ids = word_ids(tokens, vocabulary)
    edges = count_pmi(tokens, ids, architecture.window, 1, 1000)
    assert len(edges.pairs) > 5

    known = np.array([IN_PATH, 77])
    numbers = np.random.default_rng(0)
    embeddings = np.zeros((SHAPES + len(vocabulary), preset.features), np.float32)
    network = GCN(
        embeddings, preset.width, preset.neighbours, preset.grams, len(known), key=jax.random.key(0)
    )
    network = jax.tree.map(
        lambda leaf: leaf + numbers.normal(0, 0.2, leaf.shape).astype("f4"), network
    )
    fields = [FieldText(text, random.choice([0, 5, *known])) for text in texts]
    samples = [Sample((field,), "benign", "") for field in fields]
    packer = BatchPacker(samples, tokens, ids, edges, architecture.window, Contexts(samples, known))
    (batch,) = packer.batches(np.arange(len(texts)), 8192, 0, numbers)
    logits = read_out(network(batch.graphs), batch.graphs.samples, len(texts), architecture.readout)
    logits = logits[:, architecture.columns]

    data, inputs = pack_fields(fields)
    Inspector(assemble(architecture, network.export(vocabulary, edges, known)), Secrets()).inspect(
        data, inputs
    )
    np.testing.assert_allclose(inputs["logit"], logits.max(axis=1), atol=1e-4)
    np.testing.assert_array_equal(inputs["attack"], logits.argmax(axis=1))
