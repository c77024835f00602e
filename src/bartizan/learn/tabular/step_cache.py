"""Keep compiled training steps between runs, beside the kernels and by their rules.

JAX's own persistent cache is one setting for the whole process, so it would take in the code of
any program that uses our estimators. It also traces a step on every run, and never replaces a
damaged entry. So JAX only serialises the steps, and the kernel cache stores them.
"""

import hashlib
import os
import pickle
import sys
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import jax
import jaxlib.version
import optax
from jax.experimental.serialize_executable import deserialize_and_load, serialize

from bartizan.native.cache import kernel_folder, read_verified, source_digest, write_with_checksum
from bartizan.native.loader import processor

MAX_STEPS = 32  # of a few megabytes each
_SUFFIX = ".xla"
# There, loading a large program can overflow the stack of one of XLA's threads.
_LOADING_CRASHES = sys.platform == "darwin" and jax.__version_info__ < (0, 10)


def cached_step(step: Any, *settings: Hashable) -> Callable[..., Any]:
    """Bind a jitted function to its static arguments, and compile it once for all runs.

    It may depend only on its source, its arrays' shapes, and what `repr` shows of the settings.
    """
    if not _is_ours_to_cache() or not (folder := kernel_folder()):
        return partial(step, *settings)
    surroundings = _describe_surroundings()

    def run(*arguments: Any) -> Any:
        arrays, structure = jax.tree.flatten(arguments)
        types = tuple(map(jax.typeof, arrays))
        return _executable(step, settings, structure, types, surroundings, folder)(*arguments)

    return run


def _is_ours_to_cache() -> bool:
    """Leave it to JAX if the user has set up or turned off its cache, or runs on another device."""
    options = jax.config.values
    overruling = "jax_compilation_cache_dir", "jax_disable_jit", "jax_default_device"
    return (
        options["jax_enable_compilation_cache"]
        and not any(options[name] for name in overruling)
        and jax.default_backend() == "cpu"
        and not _LOADING_CRASHES
    )


def _describe_surroundings() -> str:
    """All that shapes the machine code, apart from the step itself."""
    versions = sys.version, jax.__version__, jaxlib.version.__version__, optax.__version__
    options = sorted(jax.config.values.items()), os.environ.get("XLA_FLAGS")
    # XLA divides sums among its threads, so their number affects the rounding.
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    threads = cores, os.environ.get("PJRT_NPROC"), os.environ.get("NPROC")
    return repr((versions, options, sys.platform, processor(), threads))


@lru_cache(MAX_STEPS)
def _executable(
    step: Any,
    settings: tuple[Hashable, ...],
    structure: Any,
    types: tuple[Any, ...],
    surroundings: str,
    folder: Path,
) -> jax.stages.Compiled:
    source = source_digest(Path(step.__wrapped__.__code__.co_filename))
    digest = hashlib.sha256(repr((source, settings, structure, types, surroundings)).encode())
    path = folder / f"{step.__module__}.{step.__name__}-{digest.hexdigest()[:16]}{_SUFFIX}"
    if executable := _load(path):
        return executable
    compiled: jax.stages.Compiled = step.lower(*settings, *structure.unflatten(types)).compile()
    write_with_checksum(path, pickle.dumps(serialize(compiled)))
    _remove_least_used(folder)
    return compiled


def _load(path: Path) -> jax.stages.Compiled | None:
    if not (stored := read_verified(path)):
        return None
    with suppress(OSError):
        os.utime(path)  # marks it as used
    code, inputs, outputs = pickle.loads(stored)  # trusted as far as the machine code in it
    try:
        loaded: jax.stages.Compiled = deserialize_and_load(
            code, inputs, outputs, execution_devices=jax.local_devices()[:1]
        )
    except jax.errors.JaxRuntimeError:  # XLA makes checks of its own
        return None
    return loaded


def _remove_least_used(folder: Path) -> None:
    with suppress(OSError):  # another run may be removing them too
        steps = sorted(folder.glob(f"*{_SUFFIX}"), key=lambda path: path.stat().st_mtime_ns)
        for path in steps[:-MAX_STEPS]:
            path.unlink()
