"""The decorators that turn Python functions into machine code."""

import hashlib
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event, serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.extending import register_jitable

from bartizan.native.cache import (
    before_compiling,
    kernel_folder,
    read_verified,
    source_digest,
    write_with_checksum,
)

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Kernels never allocate, so they need no reference counts (`_nrt`), and never divide by zero.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: _Function) -> _Function:
    """Make a function callable from compiled code."""
    return cast(_Function, register_jitable(**_OPTIONS)(function))


def inlined(function: _Function) -> _Function:
    """A `kernel` that is pasted into its caller.

    Numba optimises each function again with all that it calls, so a thin layer over a large call
    tree costs a second of compile time unless it is inlined.
    """
    return cast(_Function, numba.njit(inline="always", **_OPTIONS)(function))


def entry_point(function: _Function) -> _Function:
    """Compile a function that Python calls. It is cached on disk and releases the GIL."""
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    if folder := kernel_folder():
        compiled._cache = _Cache(function, folder)
    return cast(_Function, compiled)


class _Cache(NullCache):  # type: ignore[misc]
    """Keep a function's machine code on disk, in one checksummed file for each signature.

    Numba's own cache runs whatever its files hold. It also imports the whole compiler, and SciPy,
    before it loads one, which is a third of start-up.
    """

    def __init__(self, function: Callable[..., Any], folder: Path) -> None:
        self._function, self._folder = function, folder

    def load_overload(self, signature: Any, context: Any) -> CompileResult | None:
        """None makes Numba compile the function, and save it over any damaged file."""
        content = read_verified(self._path(signature, context.codegen()))
        if content is None:
            return None
        rtsys.initialize(context)
        return CompileResult._rebuild(context, *pickle.loads(content))

    def save_overload(self, signature: Any, compiled: CompileResult) -> None:
        if not compiled.library.has_dynamic_globals:  # addresses hold only in this process
            path = self._path(signature, compiled.codegen)
            write_with_checksum(path, serialize.dumps(compiled._reduce()))

    def _path(self, signature: Any, codegen: Any) -> Path:
        """The name changes with the source that the function can reach, and with the compiler."""
        digest = hashlib.sha256(source_digest(Path(self._function.__code__.co_filename)))
        processor = codegen.magic_tuple()
        digest.update(repr((signature, processor, numba.__version__, sys.version)).encode())
        name = f"{self._function.__module__}.{self._function.__name__}"
        return self._folder / f"{name}-{digest.hexdigest()[:16]}.nbc"


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, _: object) -> None:
        while before_compiling:
            before_compiling.pop()()

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _Announcer())
