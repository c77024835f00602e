"""How the arguments of an entry point pass from Python to machine code."""

import ctypes
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, get_type_hints

import numpy as np

from bartizan.native.records import Bytes, layout

FAILED = -(2**63)  # what an entry point returns in place of an exception
_SCALARS = {int: ctypes.c_int64, float: ctypes.c_double, bool: ctypes.c_bool}


@dataclass(frozen=True)
class Scalar:
    kind: type

    @property
    def c_types(self) -> list[Any]:
        return [_SCALARS[self.kind]]

    def lower(self, value: Any) -> tuple[Any, ...]:
        return (self.kind(value),)


@dataclass(frozen=True)
class Memory:
    """An array, which passes as its address and length; or one record, as its address."""

    dtype: np.dtype[Any]
    is_array: bool

    @property
    def c_types(self) -> list[Any]:
        return [ctypes.c_void_p, ctypes.c_int64][: 1 + self.is_array]

    def lower(self, array: Any) -> tuple[Any, ...]:
        """Machine code checks nothing, so nothing of another layout may reach it."""
        fits = array.dtype == self.dtype and array.flags.c_contiguous and array.ndim == 1
        if not fits or not (self.is_array or len(array) == 1):
            raise TypeError(f"expected contiguous {self.dtype}, not {array.dtype} {array.shape}")
        return (array.ctypes.data, len(array))[: 1 + self.is_array]


Parameter = Scalar | Memory


def parameters_of(function: Callable[..., Any]) -> list[Parameter]:
    """Read the annotations: `int`, `float`, `bool`, `Bytes`, `Annotated[Array, dtype]`, or the
    class of a record, which Python passes as the array that `allocate` made."""
    hints = get_type_hints(function, include_extras=True)
    return [_parameter(hint) for name, hint in hints.items() if name != "return"]


def _parameter(hint: Any) -> Parameter:
    if hint == Bytes:
        return Memory(np.dtype(np.uint8), is_array=True)
    if hasattr(hint, "__metadata__"):
        return Memory(np.dtype(hint.__metadata__[0]), is_array=True)
    return Scalar(hint) if hint in _SCALARS else Memory(layout(hint), is_array=False)
