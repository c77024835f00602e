"""The attack classes, and a model's weights: as they are stored, and as the kernels read them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Literal, TypeAlias, get_args

import msgspec
import numpy as np

from bartizan.native import hash_table
from bartizan.native.records import Array, Bool, Long, allocate, layout
from bartizan.web.payload.words import GRAM_BITS, SHAPES

Attack: TypeAlias = Literal["xss", "sqli", "traversal", "cmdi"]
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
NEVER = -1e4  # the logit of a class that the model was not trained on


class Architecture(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The settings of a graph network, which are stored beside its weights."""

    reading: Literal["fields", "paper"]  # `paper` reads a whole input, by the paper's token rules
    readout: Literal["max", "mean"]
    window: Annotated[int, msgspec.Meta(ge=2, le=MAX_WINDOW)]  # of PMI edges, in words
    attacks: tuple[str, ...]


@dataclass(frozen=True)
class Tensors:
    """The learned arrays of a graph network, as a model folder stores them.

    A word's id is its shape, or `SHAPES` plus its place in `vocabulary`.
    """

    vocabulary: Array  # (words,) keys
    pairs: Array  # (edges,) each a `pair_key` of two ids
    pmi: Array  # (edges,)
    embeddings: Array  # (SHAPES + words, features)
    first_weights: Array  # (features, RELATIONS, width)
    first_bias: Array  # (width,)
    second_weights: Array  # (width, RELATIONS, CLASSES)
    second_bias: Array  # (CLASSES,)
    grams: Array  # (2 ** GRAM_BITS, CLASSES)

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
            "grams": (1 << GRAM_BITS, CLASSES),
        }
        for name, tensor in vars(self).items():
            if tensor.shape != expected[name]:
                raise ValueError(f"{name} has shape {tensor.shape}, not {expected[name]}")
            if not np.isfinite(tensor).all():
                raise ValueError(f"{name} holds values that are not finite")
        for keys in (self.vocabulary, self.pairs):
            if keys.dtype != np.int64 or (keys[1:] <= keys[:-1]).any():
                raise ValueError("vocabulary and pairs must be rising 64-bit integers")


class Weights:
    """A model's weights, laid out for the kernels as one record of fixed size."""

    # The first layer is folded into the embeddings: what each word sends along each relation.
    messages: Annotated[Array, np.float32, (MAX_VOCABULARY, RELATIONS, MAX_WIDTH)]
    grams: Annotated[Array, np.float32, (1 << GRAM_BITS, CLASSES)]
    second_weights: Annotated[Array, np.float32, (MAX_WIDTH, RELATIONS, CLASSES)]
    first_bias: Annotated[Array, np.float32, (1, MAX_WIDTH)]
    second_bias: Annotated[Array, np.float32, (1, CLASSES)]
    ids: Annotated[hash_table.HashTable, layout(hash_table.HashTable)]
    pmi: Annotated[hash_table.HashTable, layout(hash_table.HashTable)]
    window: Long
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
    weights["first_bias"][0, :width] = tensors.first_bias
    weights["second_weights"][:width] = tensors.second_weights
    is_trained = [attack in architecture.attacks for attack in ATTACKS]
    weights["second_bias"][0] = np.where(is_trained, tensors.second_bias, NEVER)
    weights["grams"] = tensors.grams
    hash_table.fill(record["ids"], tensors.vocabulary, np.arange(SHAPES, ids))
    hash_table.fill(record["pmi"], tensors.pairs, tensors.pmi)
    weights["window"] = architecture.window
    weights["reads_as_paper"] = architecture.reading == "paper"
    weights["reads_out_mean"] = architecture.readout == "mean"
    return record
