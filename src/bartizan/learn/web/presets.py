"""Training settings: Bartizan's default, and GCNXSS as published."""

from dataclasses import dataclass
from math import inf
from typing import Literal

from bartizan.web.payload.weights import ATTACKS, Architecture


@dataclass(frozen=True)
class GCNPreset:
    """The size of a network, and the settings that it is trained with."""

    architecture: Architecture
    features: int  # the length of a word's vector
    width: int  # the length of a hidden node's vector
    vocabulary: int  # the most words that get a vector of their own
    min_count: int  # a word must be in this many fields, and a pair in this many windows
    max_edges: int
    embeddings: Literal["learned", "word2vec"]
    batch_nodes: int
    epochs: int
    min_steps: int  # small data is passed over more often, to reach this many
    learning_rate: float
    max_steps: int = 1 << 30
    # Additions to the paper's method. Each is off by default.
    neighbours: bool = False  # typed edges to the words on each side
    grams: bool = False  # vectors for the first and last characters of names
    contexts: int = 0  # the most places and names that get a vector
    enrich: bool = False  # a sample for each field, crops, balanced classes, and calibrated scores
    generated: float = 0  # rows from the grammars, for each given row
    min_generated: int = 0
    variants: float = 0  # respaced and spliced samples, for each sample
    hard_boost: float = 1  # how much more often a benign sample is drawn if it is nearly flagged
    mislabelled_from: float = inf  # the logit from which a benign sample is taken to be mislabelled
    word_dropout: float = 0
    weight_decay: float = 0
    mutated: float = 0  # benign samples with a few marks changed, for each sample


PRESETS = {
    "default": GCNPreset(
        Architecture(reading="fields", readout="max", window=4, attacks=ATTACKS, reads_plain=True),
        features=32,
        width=32,
        vocabulary=6000,
        min_count=8,
        max_edges=12_000,
        embeddings="learned",
        neighbours=True,
        grams=True,
        contexts=128,
        enrich=True,
        generated=1,
        mutated=0.05,
        min_generated=50_000,
        variants=0.6,
        hard_boost=12,
        mislabelled_from=3,
        word_dropout=0.1,
        weight_decay=0.2,
        batch_nodes=8192,
        epochs=8,
        min_steps=800,
        max_steps=19_000,
        learning_rate=6e-3,
    ),
    "paper": GCNPreset(
        Architecture(reading="paper", readout="mean", window=20, attacks=("xss",)),
        features=300,
        width=20,
        vocabulary=60_000,
        min_count=5,
        max_edges=500_000,
        embeddings="word2vec",
        batch_nodes=2048,
        epochs=50,
        min_steps=1000,
        learning_rate=2e-2,
    ),
}
