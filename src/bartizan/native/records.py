"""C-like structs, declared once for both mypy and Numba.

A record reaches a kernel as one pointer, and the offsets and shapes of its members are
compile-time constants. That is what keeps many small kernel functions as fast as one large one.
"""

from functools import cache
from typing import Annotated, Any, TypeAlias, TypeVar, get_type_hints

import numpy as np
from numpy.typing import NDArray

Bool: TypeAlias = Annotated[bool, np.bool_]
Float: TypeAlias = Annotated[float, np.float32]
Int: TypeAlias = Annotated[int, np.int32]
Long: TypeAlias = Annotated[int, np.int64]

Array: TypeAlias = NDArray[Any]
Bytes: TypeAlias = NDArray[np.uint8]
Longs: TypeAlias = Annotated[Array, np.int64]
Span: TypeAlias = tuple[int, int]  # where some text starts and ends

_Record = TypeVar("_Record")
_CACHE_LINE = 64


@cache
def layout(record: type) -> np.dtype[Any]:
    """Return the dtype of a class whose members are `Annotated[type, dtype]` or, for arrays,
    `Annotated[type, dtype, shape]`."""
    members = get_type_hints(record, include_extras=True)
    fields = [(name, *hint.__metadata__) for name, hint in members.items()]
    return np.dtype(fields, align=True)


def allocate(record: type, count: int = 1) -> Array:
    """Return zeroed records, aligned to a cache line. Pages cost memory only once touched."""
    size = layout(record).itemsize * count
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + size].view(layout(record))
