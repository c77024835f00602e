"""The decorators that turn Python functions into machine code.

They only take note of a function. Numba is imported when some code is not in the cache, so most
processes never pay for its start-up or its memory.
"""

import ctypes
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, TypeVar

from bartizan.native import loader
from bartizan.native.signature import FAILED, Parameter, parameters_of

_Function = TypeVar("_Function", bound=Callable[..., Any])

# What the compiler has yet to be told of, each with the name of its decorator.
undeclared: list[tuple[str, Callable[..., Any]]] = []
entry_points: list["entry_point"] = []  # of all the modules imported so far


def kernel(function: _Function) -> _Function:
    """Make a function callable from compiled code."""
    undeclared.append(("kernel", function))
    return function


def inlined(function: _Function) -> _Function:
    """A `kernel` that is pasted into its caller.

    Numba optimises each function again with all that it calls, so a thin layer over a large call
    tree costs a second of compile time unless it is inlined.
    """
    undeclared.append(("inlined", function))
    return function


def character_class(function: _Function) -> _Function:
    """Let kernels call any Python test of a code point, by way of a table of its answers."""
    undeclared.append(("character_class", function))
    return function


class entry_point:  # noqa: N801 (it is used as a decorator)
    """A kernel that Python calls. It is cached on disk, and runs without the GIL.

    `parameters_of` says what it may take. It returns an integer; None counts as 0.
    """

    def __init__(self, function: Callable[..., int | None]) -> None:
        self._function, self.__doc__ = function, function.__doc__
        entry_points.append(self)

    def __call__(self, *arguments: Any) -> int:
        result: int = self._native(*self._lower(self._parameters, arguments))
        if result == FAILED:
            self._fail()
        return result

    def bind(self, *arguments: Any) -> Callable[[bytes], int]:
        """Fix all arguments but the last, which is text that the kernel only reads.

        Finding an array's address takes longer than inspecting a short value.
        """
        lowered = self._lower(self._parameters[:-1], arguments)
        fixed = (c_type(value) for c_type, value in zip(self._c_types, lowered, strict=False))
        native = partial(self._native, *fixed)

        def call(text: bytes, _kept_alive: object = arguments) -> int:
            result: int = native(text, len(text))
            if result == FAILED:
                self._fail()
            return result

        return call

    def prepare(self) -> None:
        """Load the machine code now, and compile it if need be, so that no later call waits."""
        _ = self._native

    @cached_property
    def _parameters(self) -> list[Parameter]:
        return parameters_of(self._function)

    @property
    def _c_types(self) -> list[Any]:
        return [c_type for parameter in self._parameters for c_type in parameter.c_types]

    @cached_property
    def _native(self) -> Callable[..., Any]:
        return ctypes.CFUNCTYPE(ctypes.c_int64, *self._c_types)(loader.address_of(self._function))

    def _lower(self, parameters: list[Parameter], arguments: tuple[Any, ...]) -> list[Any]:
        pairs = zip(parameters, arguments, strict=True)
        return [value for parameter, argument in pairs for value in parameter.lower(argument)]

    def _fail(self) -> None:
        raise RuntimeError(f"the kernel {self._function.__name__} raised an exception")
