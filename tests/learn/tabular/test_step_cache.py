"""Compiled steps are kept between runs, and never change a result."""

import os
import subprocess
import sys
from dataclasses import replace
from functools import partial

import jax
import numpy as np
import pytest
from jax.experimental.compilation_cache.compilation_cache import reset_cache

from bartizan.learn.tabular import step_cache
from bartizan.learn.tabular.bigan import presets as bigan_presets
from bartizan.learn.tabular.bigan.trainer import train_bigan
from bartizan.learn.tabular.gan import presets as gan_presets
from bartizan.learn.tabular.gan.trainer import train_gan
from bartizan.learn.tabular.step_cache import cached_step

ONES = np.ones(3, np.float32)


@partial(jax.jit, static_argnums=0)
def scale(factor, values):
    return factor * values


@pytest.fixture
def set_option():
    before = jax.config.values
    reset_cache()  # JAX reads the options of its own cache only once
    yield jax.config.update
    for name, value in before.items():
        if jax.config.values[name] != value:
            jax.config.update(name, value)
    reset_cache()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, set_option):
    set_option("jax_compilation_cache_dir", None)
    monkeypatch.setattr(step_cache, "kernel_folder", lambda: tmp_path)
    return tmp_path


@pytest.fixture
def new_run(caplog):
    """Call a function with nothing compiled in memory. Return its result, and if it compiled."""

    def run(function, *arguments):
        step_cache._executable.cache_clear()
        jax.clear_caches()
        caplog.clear()
        with caplog.at_level("DEBUG", "jax"):
            result = function(*arguments)
        return result, "XLA compilation" in caplog.text

    return run


def scaled(factor=2, values=ONES):
    return cached_step(scale, factor)(values).tolist()


def bigan_weights(length):
    random, preset = np.random.default_rng(0), replace(bigan_presets.PRESETS["default"], steps=50)
    network = train_bigan(random.random((length, 4), np.float32), np.arange(4), preset, random)
    return [weights.tobytes() for weights in jax.tree.leaves(network)]


def gan_weights(length):
    random, preset = np.random.default_rng(0), replace(gan_presets.PRESETS["default"], steps=50)
    rows = random.random((length, 4), np.float32)
    gan = train_gan([rows], gan_presets.VARIANTS["cwgan-gp"], preset, random)
    return [weights.tobytes() for weights in jax.tree.leaves(gan.generator)]


@pytest.mark.parametrize("train", [bigan_weights, gan_weights])
def test_a_step_serves_any_length_and_changes_no_result(train, new_run, monkeypatch):
    cold, compiled = new_run(train, 100)
    assert compiled
    assert new_run(train, 100) == (cold, False)
    longer, compiled = new_run(train, 333)
    assert longer != cold
    assert not compiled
    monkeypatch.setattr(step_cache, "kernel_folder", lambda: None)
    assert new_run(train, 100) == (cold, True)


def test_other_settings_and_shapes_have_steps_of_their_own(new_run):
    assert new_run(scaled) == ([2, 2, 2], True)
    assert new_run(scaled, 3) == ([3, 3, 3], True)
    assert new_run(scaled, 2, ONES[:1]) == ([2], True)
    assert new_run(scaled) == ([2, 2, 2], False)


@pytest.mark.parametrize(
    "change",
    [
        lambda patch, _: patch.setattr(step_cache, "processor", lambda: ("other", "")),
        lambda patch, _: patch.setattr(step_cache, "source_digest", lambda _: b"edited"),
        lambda patch, _: patch.setattr(step_cache.jaxlib.version, "__version__", "99"),
        lambda patch, _: patch.setenv("PJRT_NPROC", "99"),
        lambda _, set_option: set_option("jax_default_matmul_precision", "highest"),
    ],
    ids=["processor", "source", "version", "threads", "option"],
)
def test_code_built_for_other_surroundings_is_not_loaded(change, new_run, monkeypatch, set_option):
    scaled()
    change(monkeypatch, set_option)
    assert new_run(scaled) == ([2, 2, 2], True)


@pytest.mark.parametrize(
    "damage", [lambda _: b"", lambda code: code[:-9], lambda code: code[:99] + b"?" + code[100:]]
)
def test_a_damaged_step_is_replaced(damage, folder, new_run):
    scaled()
    (path,) = folder.iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert new_run(scaled) == ([2, 2, 2], True)
    assert new_run(scaled) == ([2, 2, 2], False)


def test_a_cache_that_cannot_be_written_only_warns(folder):
    folder.rmdir()
    with pytest.warns(UserWarning, match="cannot keep"):
        assert scaled() == [2, 2, 2]


def test_the_least_used_step_makes_room(folder, new_run, monkeypatch):
    monkeypatch.setattr(step_cache, "MAX_STEPS", 2)
    (folder / "kernel.o").touch()
    for factor in (1, 2):
        scaled(factor)
        for path in folder.iterdir():
            os.utime(path, (0, path.stat().st_mtime - 60))
    new_run(scaled, 1)
    scaled(3)
    assert sorted(path.suffix for path in folder.iterdir()) == [".o", ".xla", ".xla"]
    assert [new_run(scaled, factor)[1] for factor in (1, 3, 2)] == [False, False, True]


def test_the_users_own_code_and_options_are_left_alone(folder):
    options = jax.config.values
    scaled()
    scale(5, ONES)
    assert len(list(folder.iterdir())) == 1
    assert jax.config.values == options


@pytest.mark.parametrize("name", ["jax_compilation_cache_dir", "jax_enable_compilation_cache"])
def test_the_users_choice_of_cache_stands(name, folder, set_option, tmp_path_factory):
    set_option(name, name.endswith("dir") and str(tmp_path_factory.mktemp("theirs")))
    assert scaled() == [2, 2, 2]
    assert not any(folder.iterdir())


def test_runs_that_start_at_once_share_one_step(folder):
    program = f"import runpy; print(runpy.run_path({__file__!r})['scaled']())"
    environment = os.environ | {"BARTIZAN_CACHE": str(folder), "JAX_COMPILATION_CACHE_DIR": ""}
    start = partial(subprocess.Popen, env=environment, stdout=subprocess.PIPE, text=True)
    runs = [start([sys.executable, "-Werror::UserWarning", "-c", program]) for _ in range(2)]
    assert [run.communicate()[0] for run in runs] == ["[2.0, 2.0, 2.0]\n"] * 2
    assert [path.suffix for path in (folder / "kernels").iterdir()] == [".xla"]
