"""A payload model and its folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias

import msgspec
import safetensors.numpy

from bartizan.files import models
from bartizan.web.payload.weights import Architecture, Tensors

Sensitivity: TypeAlias = Literal["low", "default", "high"]
_Score: TypeAlias = Annotated[float, msgspec.Meta(gt=0, lt=1)]

SHIPPED = Path(__file__).parent / "shipped"
_KIND = "payload-gcn"
_WEIGHTS = "weights.safetensors"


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
            return cls(card, Tensors(**safetensors.numpy.load(weights)))
        except (safetensors.SafetensorError, TypeError, ValueError) as error:
            raise models.damaged(folder, error) from error

    def save(self, folder: Path) -> None:
        weights = safetensors.numpy.save(vars(self.tensors))
        models.write_model(folder, _KIND, self.card, {_WEIGHTS: weights})
