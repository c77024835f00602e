"""The decorators that turn Python functions into machine code."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import register_jitable

from bartizan.native.cache import before_compiling, kernel_folder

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


class _Cache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any], folder: Path) -> None:
        # Numba reads this setting only now; the host program's own value is put back.
        host_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            super().__init__(function)
        finally:
            numba.config.CACHE_DIR = host_folder

    def load_overload(self, signature: object, context: object) -> object:
        """Numba would first import its whole compiler, and SciPy, which is a third of start-up."""
        rtsys.initialize(context)
        return self._load_overload(signature, context)


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, _: object) -> None:
        while before_compiling:
            before_compiling.pop()()

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _Announcer())
