"""C-like structs, declared once for both mypy and Numba.

A record reaches a kernel as one pointer, and the offsets and shapes of its members are
compile-time constants. That is what keeps many small kernel functions as fast as one large one.
"""

import mmap
from functools import cache
from typing import Annotated, Any, TypeAlias, get_type_hints

import numpy as np
from numpy.typing import NDArray

Bool: TypeAlias = Annotated[bool, np.bool_]
Float: TypeAlias = Annotated[float, np.float32]
Int: TypeAlias = Annotated[int, np.int32]
Long: TypeAlias = Annotated[int, np.int64]

Array: TypeAlias = NDArray[Any]
Bytes: TypeAlias = NDArray[np.uint8]
Ints: TypeAlias = Annotated[Array, np.int32]
Longs: TypeAlias = Annotated[Array, np.int64]
Span: TypeAlias = tuple[int, int]  # where some text starts and ends


@cache
def layout(record: type) -> np.dtype[Any]:
    """Return the dtype of a class whose members are `Annotated[type, dtype]` or, for arrays,
    `Annotated[type, dtype, shape]`."""
    members = get_type_hints(record, include_extras=True)
    fields = [(name, *hint.__metadata__) for name, hint in members.items()]
    return np.dtype(fields, align=True)


def allocate(record: type) -> Array:
    """Return one zeroed record, aligned to a page. Pages cost memory only once touched.

    NumPy would ask for huge pages, of which one touched byte costs 2 MB.
    """
    memory = mmap.mmap(-1, layout(record).itemsize, access=mmap.ACCESS_COPY)
    return np.frombuffer(memory, layout(record))
