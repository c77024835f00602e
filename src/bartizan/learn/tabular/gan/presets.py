"""The kinds of GAN, and their settings: our defaults, and those of the paper."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Variant:
    """A kind of GAN: its loss, and whether it is conditioned on the class."""

    loss: Literal["minimax", "clipped", "penalised"]
    conditional: bool  # one model serves all classes; otherwise each class has its own


VARIANTS = {
    "gan": Variant("minimax", conditional=False),
    "cgan": Variant("minimax", conditional=True),
    "wgan": Variant("clipped", conditional=False),
    "wgan-gp": Variant("penalised", conditional=False),
    "cwgan-gp": Variant("penalised", conditional=True),
}


@dataclass(frozen=True)
class GANPreset:
    """A GAN's layer sizes, how it is trained, and which of its rows are kept."""

    scaling: Literal["range", "rank"]  # a range is the whole table's; ranks are each class's own
    hidden: tuple[int, ...]  # of the generator; the critic's run the other way
    leak: float
    batch: int
    steps: int
    critic_steps: int
    learning_rate: float
    betas: tuple[float, float]
    approval: float  # a row must score at least this percentile of the critic's real rows
    neighbours_approve: bool  # and most of its nearest real rows must be of its class
    blur: float  # noise on the real rows, so that the generator reaches into the gaps between them
    # The share of added rows that repeat real ones. Neighbours reject everything near an isolated
    # real row, which would otherwise count for less than before.
    repeated: float


PRESETS = {
    "default": GANPreset(
        scaling="rank",
        hidden=(64, 64),
        leak=0.2,
        batch=64,
        steps=500,
        critic_steps=3,
        learning_rate=1e-3,
        betas=(0.5, 0.9),
        approval=0,
        neighbours_approve=True,
        blur=0.3,
        repeated=0.5,
    ),
    "paper": GANPreset(
        scaling="range",
        hidden=(128, 256, 512),
        leak=0,
        batch=128,
        steps=4000,
        critic_steps=4,
        learning_rate=1e-4,
        betas=(0.5, 0.99),
        approval=5,
        neighbours_approve=False,
        blur=0,
        repeated=0,
    ),
}
