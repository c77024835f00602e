"""Fixed-width float32 vectors that stay in SIMD registers.

LLVM unrolls a short loop over a row into scalar code instead of vectorising it. Naming the
vector outright avoids that, on any processor. Vectors add to each other and multiply by a scalar.
These definitions say what the operations mean; `vector_code` has their machine code.
"""

from typing import Any

import numpy as np

from bartizan.native.records import Array


def load(table: Array, index: tuple[Any, ...]) -> Any:
    return table[index].flatten()


def store(table: Array, index: tuple[Any, ...], vector: Any) -> None:
    table[index].flat = vector


def peak(vector: Any) -> Any:
    return vector.max()


def relu(vector: Any) -> Any:
    return np.maximum(vector, 0)
