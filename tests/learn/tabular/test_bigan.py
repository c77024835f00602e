from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import polars as pl
import pytest

from bartizan.learn.flows import baseline
from bartizan.learn.tabular.bigan.baseline import fit_baseline
from bartizan.learn.tabular.bigan.presets import PRESETS
from bartizan.learn.tabular.bigan.thresholds import by_known_intrusions, hold_out
from bartizan.tabular.metrics import top_share_threshold


@pytest.fixture(scope="module")
def table():
    return pl.DataFrame(np.random.default_rng(0).random((300, 3)))


@pytest.fixture(scope="module")
def paper(table):
    return fit_baseline(table, replace(PRESETS["paper"], steps=50), seed=0)


def test_the_paper_preset_scores_as_published_in_either_library(paper, table):
    network = paper.scorer.network
    assert [[layer.bias.size for layer in part] for part in network] == [
        [64, 32],
        [64, 128, 3],
        [128, 128, 1],
    ]
    matrix = paper.card.encoder.encode(table)
    rows = jnp.asarray((matrix - matrix.min(axis=0)) / np.ptp(matrix, axis=0))
    in_jax = jax.tree.map(jnp.asarray, network)
    codes, rebuilt = in_jax.rebuild(rows)
    first, second = in_jax.critic_distances(rows, codes, rebuilt)
    scores = paper.score(matrix)
    published = 0.7 * abs(rows - rebuilt).sum(axis=1) + 0.1 * first + 0.2 * second
    np.testing.assert_allclose(scores / (1 - scores) * paper.card.unusual, published, rtol=1e-4)


def test_the_latest_rows_are_kept_back():
    times = pl.Series([5, 1, 9, 3, 7, 2, 8, 4, 6, 0]).cast(pl.Datetime)
    assert np.flatnonzero(hold_out(10, 0, times)).tolist() == [2, 6]


def test_the_papers_two_thresholds():
    normal = np.linspace(0, 0.5, 100)
    assert by_known_intrusions(normal, np.array([0.1, 0.7, 0.8, 0.9])) == pytest.approx(0.6)
    assert (normal >= top_share_threshold(normal, 0.2)).sum() == 20
    assert not (np.ones(9) >= top_share_threshold(np.ones(9), 0.2)).any()


def test_a_long_table_is_sampled_evenly(monkeypatch):
    monkeypatch.setattr(baseline, "MAX_ROWS", 1000)
    batches = pl.DataFrame({"n": range(50_000)}).iter_slices(700)
    sample, rows = baseline.sample_rows(batches, np.random.default_rng(0))
    assert (rows, sample.height, sample["n"].is_sorted()) == (50_000, 1000, True)
    assert np.histogram(sample["n"], 5)[0].min() > 160
