"""A trained network: as it is stored, and as the kernels read it."""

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
    return sum(1 << ATTACKS.index(attack) for attack in set(attacks))


# A word hears from itself and the three words on each side, each through weights of their own,
# and last from the words that it shares a PMI edge with.
REACH = 3
PMI_RELATION = 2 * REACH + 1
RELATIONS = PMI_RELATION + 1

MAX_WIDTH = 32
MAX_WINDOW = 20
MAX_VOCABULARY = 1 << 16
NEVER = -1e4  # the logit of a class that the network was not taught


class Architecture(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What sets one network apart from another, beyond its weights."""

    reading: Literal["fields", "paper"]  # `paper` reads a whole input, by the paper's token rules
    readout: Literal["max", "mean"]
    window: Annotated[int, msgspec.Meta(ge=2, le=MAX_WINDOW)]  # of PMI edges, in words
    attacks: tuple[str, ...]


@dataclass(frozen=True)
class Tensors:
    """A word's id is its shape, or `SHAPES` plus its place in `vocabulary`."""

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
        """Kernels do not check bounds, so nothing of the wrong shape may get past here."""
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
    """Return a `Weights` record."""
    record = allocate(Weights)
    network = record[0]
    ids, width = len(tensors.embeddings), len(tensors.first_bias)
    # einsum, unlike a matrix product, starts no threads that would then spin beside a scan.
    folded = np.einsum("wf,frh->wrh", tensors.embeddings, tensors.first_weights)
    network["messages"][:ids, :, :width] = folded
    network["first_bias"][0, :width] = tensors.first_bias
    network["second_weights"][:width] = tensors.second_weights
    taught = [attack in architecture.attacks for attack in ATTACKS]
    network["second_bias"][0] = np.where(taught, tensors.second_bias, NEVER)
    network["grams"] = tensors.grams
    hash_table.fill(record["ids"], tensors.vocabulary, np.arange(SHAPES, ids))
    hash_table.fill(record["pmi"], tensors.pairs, tensors.pmi)
    network["window"] = architecture.window
    network["reads_as_paper"] = architecture.reading == "paper"
    network["reads_out_mean"] = architecture.readout == "mean"
    return record
