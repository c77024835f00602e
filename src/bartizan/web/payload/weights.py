"""The attack classes, and a model's weights: as they are stored, and as the kernels read them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Literal, TypeAlias, get_args

import msgspec
import numpy as np

from bartizan.native import hash_table
from bartizan.native.records import Array, Bool, Long, allocate, layout
from bartizan.web.payload.words import GRAM_BITS, SHAPES

Attack: TypeAlias = Literal[
    "xss", "sqli", "traversal", "cmdi", "code", "xxe", "ssrf", "nosql", "crlf", "probe"
]
ATTACKS: tuple[Attack, ...] = get_args(Attack)
CLASSES = len(ATTACKS)
ALL_CLASSES = (1 << CLASSES) - 1


def class_bits(attacks: Iterable[Attack]) -> int:
    """A set of attack classes as a bit mask, in the order of `ATTACKS`."""
    return sum(1 << ATTACKS.index(attack) for attack in set(attacks))


# A relation is a type of edge, with its own weights. There is one for each position from three
# words before a word to three after it, and a last one for edges by pointwise mutual information.
REACH = 3
PMI_RELATION = 2 * REACH + 1
RELATIONS = PMI_RELATION + 1

MAX_WIDTH = 32
MAX_WINDOW = 20
MAX_VOCABULARY = 1 << 16
MAX_CONTEXTS = 1 << 10
NEVER = -1e4  # the logit of a class that the model was not trained on


class Architecture(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The settings of a graph network, which are stored beside its weights."""

    reading: Literal["fields", "paper"]  # `paper` reads a whole input, by the paper's token rules
    readout: Literal["max", "mean"]
    window: Annotated[int, msgspec.Meta(ge=2, le=MAX_WINDOW)]  # of PMI edges, in words
    attacks: Annotated[tuple[Attack, ...], msgspec.Meta(min_length=1)]
    reads_plain: bool = False  # whether it has learned the fields that `Field.is_plain` marks

    @property
    def columns(self) -> list[int]:
        """The place of each of its classes in `ATTACKS`."""
        return [ATTACKS.index(attack) for attack in self.attacks]


@dataclass(frozen=True)
class Tensors:
    """The learned arrays of a graph network.

    A word's id is its shape, or `SHAPES` plus its place in `vocabulary`. A context's id is 0, or 1
    plus its place in `contexts`.
    """

    vocabulary: Array  # (words,) keys
    pairs: Array  # (edges,) each a `pair_key` of two ids
    pmi: Array  # (edges,)
    embeddings: Array  # (SHAPES + words, features)
    first_weights: Array  # (features, RELATIONS, width)
    first_bias: Array  # (width,)
    second_weights: Array  # (width, RELATIONS, CLASSES)
    second_bias: Array  # (CLASSES,)
    grams: Array  # (2 ** GRAM_BITS, width)
    contexts: Array  # (contexts,) keys
    context_vectors: Array  # (1 + contexts, width)

    def __post_init__(self) -> None:
        """Refuse arrays of the wrong shape, since kernels do not check bounds."""
        words, edges, width = self.vocabulary.size, self.pairs.size, self.first_bias.size
        features = self.first_weights.size // max(1, RELATIONS * width)
        expected = {
            "vocabulary": (min(words, MAX_VOCABULARY - SHAPES),),
            "pairs": (min(edges, hash_table.MAX_ENTRIES),),
            "pmi": (edges,),
            "embeddings": (SHAPES + words, features),
            "first_weights": (features, RELATIONS, width),
            "first_bias": (min(width, MAX_WIDTH),),
            "second_weights": (width, RELATIONS, CLASSES),
            "second_bias": (CLASSES,),
            "grams": (1 << GRAM_BITS, width),
            "contexts": (min(self.contexts.size, MAX_CONTEXTS - 1),),
            "context_vectors": (1 + self.contexts.size, width),
        }
        for name, tensor in vars(self).items():
            if tensor.shape != expected[name]:
                raise ValueError(f"{name} has shape {tensor.shape}, not {expected[name]}")
            if not np.isfinite(tensor).all():
                raise ValueError(f"{name} holds values that are not finite")
        for keys in (self.vocabulary, self.pairs, self.contexts):
            if keys.dtype != np.int64 or (keys[1:] <= keys[:-1]).any():
                raise ValueError("vocabulary, pairs and contexts must be rising 64-bit integers")


class Weights:
    """A model's weights, laid out for the kernels as one record of fixed size."""

    # The first layer is folded into the embeddings: what each word sends along each relation.
    messages: Annotated[Array, np.float32, (MAX_VOCABULARY, RELATIONS, MAX_WIDTH)]
    grams: Annotated[Array, np.float32, (1 << GRAM_BITS, MAX_WIDTH)]
    second_weights: Annotated[Array, np.float32, (MAX_WIDTH, RELATIONS, CLASSES)]
    contexts: Annotated[Array, np.float32, (MAX_CONTEXTS, MAX_WIDTH)]  # with the first bias added
    ids: Annotated[hash_table.HashTable, layout(hash_table.HashTable)]
    pmi: Annotated[hash_table.HashTable, layout(hash_table.HashTable)]
    context_ids: Annotated[hash_table.HashTable, layout(hash_table.HashTable)]
    second_bias: Annotated[Array, np.float32, (1, CLASSES)]  # here, it misaligns no table
    window: Long
    reads_plain: Bool
    reads_as_paper: Bool
    reads_out_mean: Bool


def assemble(architecture: Architecture, tensors: Tensors) -> Array:
    """Lay out stored tensors as a `Weights` record."""
    record = allocate(Weights)
    weights = record[0]
    ids, width = len(tensors.embeddings), len(tensors.first_bias)
    # einsum, unlike a matrix product, starts no threads that would then spin beside a scan.
    folded = np.einsum("wf,frh->wrh", tensors.embeddings, tensors.first_weights)
    weights["messages"][:ids, :, :width] = folded
    contexts = len(tensors.context_vectors)
    weights["contexts"][:contexts, :width] = tensors.context_vectors + tensors.first_bias
    is_trained = [attack in architecture.attacks for attack in ATTACKS]
    weights["second_weights"][:width] = tensors.second_weights * is_trained
    weights["second_bias"][0] = np.where(is_trained, tensors.second_bias, NEVER)
    weights["grams"][:, :width] = tensors.grams
    hash_table.fill(record["ids"], tensors.vocabulary, np.arange(SHAPES, ids))
    hash_table.fill(record["pmi"], tensors.pairs, tensors.pmi)
    hash_table.fill(record["context_ids"], tensors.contexts, np.arange(1, contexts))
    weights["window"], weights["reads_plain"] = architecture.window, architecture.reads_plain
    weights["reads_as_paper"] = architecture.reading == "paper"
    weights["reads_out_mean"] = architecture.readout == "mean"
    return record
