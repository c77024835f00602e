"""A payload model and its folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias

import msgspec
import numpy as np
import safetensors.numpy

from bartizan.files import models
from bartizan.native.records import Array
from bartizan.web.payload.weights import CLASSES, Architecture, Tensors
from bartizan.web.payload.words import GRAM_BITS

Sensitivity: TypeAlias = Literal["low", "default", "high"]
_Score: TypeAlias = Annotated[float, msgspec.Meta(gt=0, lt=1)]

SHIPPED = Path(__file__).parent / "shipped"
_KIND = "payload-gcn"
_WEIGHTS = "weights.safetensors"
_BY_CLASS = "second_weights", "second_bias"  # stored with a column for each class that is named
_FORMAT_1_GRAM = 16383


class Thresholds(msgspec.Struct, frozen=True):
    """The score from which a field is an attack, for each sensitivity."""

    low: _Score
    default: _Score
    high: _Score


EVEN_ODDS = Thresholds(0.5, 0.5, 0.5)  # the rule of GCNXSS as published: the larger output wins


class Card(msgspec.Struct, frozen=True):
    """What a payload model's `model.json` says of it."""

    settings: Architecture
    thresholds: Thresholds
    training: dict[str, Any] = {}
    quality: dict[str, Any] = {}


@dataclass(frozen=True)
class Model:
    """A trained graph network, as its folder holds it."""

    card: Card
    tensors: Tensors

    @classmethod
    def load(cls, folder: Path) -> Self:
        card = models.read_card(folder, _KIND, Card)
        weights = models.read_file(folder, _WEIGHTS)
        try:
            arrays = safetensors.numpy.load(weights)
            if models.read_format(folder) == 1:
                arrays = _from_format_1(arrays, card.settings)
            for name in _BY_CLASS:
                arrays[name] = _with_all_classes(arrays[name], card.settings)
            return cls(card, Tensors(**arrays))
        except (safetensors.SafetensorError, LookupError, TypeError, ValueError) as error:
            raise models.damaged(folder, error) from error

    def save(self, folder: Path) -> None:
        arrays = dict(vars(self.tensors))
        for name in _BY_CLASS:
            arrays[name] = arrays[name].take(self.card.settings.columns, axis=-1)
        models.write_model(folder, _KIND, self.card, {_WEIGHTS: safetensors.numpy.save(arrays)})


def _with_all_classes(stored: Array, settings: Architecture) -> Array:
    if stored.shape[-1] != len(settings.attacks):
        raise ValueError(f"it names {len(settings.attacks)} classes, and has {stored.shape[-1]}")
    padded = np.zeros((*stored.shape[:-1], CLASSES), np.float32)
    padded[..., settings.columns] = stored
    return padded


def _from_format_1(arrays: dict[str, Array], settings: Architecture) -> dict[str, Array]:
    """Format 1 had no contexts, and a column for each of the first four classes.

    Its n-gram term added one row to the logits four times, whatever the text, so it is a bias.
    """
    width, constant = len(arrays["first_bias"]), 4 * arrays["grams"][_FORMAT_1_GRAM]
    return arrays | {
        "second_weights": arrays["second_weights"][..., settings.columns],
        "second_bias": (arrays["second_bias"] + constant)[settings.columns],
        "grams": np.zeros((1 << GRAM_BITS, width), np.float32),
        "contexts": np.zeros(0, np.int64),
        "context_vectors": np.zeros((1, width), np.float32),
    }
