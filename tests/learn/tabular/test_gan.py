from dataclasses import replace

import jax
import numpy as np
import polars as pl
import pytest

from bartizan import BartizanError
from bartizan.learn.tabular.gan.presets import PRESETS, VARIANTS
from bartizan.learn.tabular.gan.sampler import GANSampler
from bartizan.learn.tabular.gan.trainer import train_gan
from bartizan.tabular.encoder import Encoder

SMALL = replace(PRESETS["default"], steps=600, blur=0)


def line(slope):
    """Two features that rise together, or against each other. Bounds alone cannot tell which."""
    along = np.random.default_rng(0).random(300, np.float32)
    return np.stack([along, 0.5 + slope * (along - 0.5)], axis=1)


@pytest.mark.parametrize("name", VARIANTS)
def test_each_variant_learns_a_dependence(name):
    random = np.random.default_rng(0)
    gan = train_gan([line(-1)], VARIANTS[name], SMALL, random)
    assert np.corrcoef(gan.generate(0, 500, random).T)[0, 1] < -0.7
    largest = max(abs(weights).max() for weights in jax.tree.leaves(gan.critic))
    assert (largest <= 0.01) == (name == "wgan")


def test_one_conditional_model_keeps_classes_apart():
    random = np.random.default_rng(0)
    gan = train_gan([line(1), line(-1)], VARIANTS["cwgan-gp"], SMALL, random)
    rising, falling = (np.corrcoef(gan.generate(place, 500, random).T)[0, 1] for place in (0, 1))
    assert rising > 0.7
    assert falling < -0.7


def test_the_paper_preset_has_its_layers_and_keeps_to_the_real_bounds():
    matrix = np.concatenate([line(1) * 100, 40 + line(-1)[:30]])
    labels = np.repeat([0, 1], [300, 30])
    preset = replace(PRESETS["paper"], steps=50)
    gan = train_gan([line(1)], VARIANTS["cwgan-gp"], preset, np.random.default_rng(0))
    assert [layer.weights.shape for layer in gan.generator] == [
        (3, 128),
        (128, 256),
        (256, 512),
        (512, 2),
    ]
    assert [layer.weights.shape[1] for layer in gan.critic] == [512, 256, 128, 1]
    encoder = Encoder.fit(pl.DataFrame(matrix))
    rows = GANSampler(encoder, matrix, labels, [1], VARIANTS["cwgan-gp"], preset, 0).sample(1, 200)
    assert len(np.unique(rows, axis=0)) == 200
    assert 40 <= rows.min() <= rows.max() <= 41


def test_divergence_is_an_error():
    with pytest.raises(BartizanError, match="diverged"):
        train_gan(
            [line(1) * np.nan],
            VARIANTS["wgan-gp"],
            replace(SMALL, steps=50),
            np.random.default_rng(0),
        )
