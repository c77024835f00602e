"""Fixed-width float32 vectors that stay in SIMD registers.

LLVM unrolls a short loop over a row into scalar code instead of vectorising it. Naming the
vector outright avoids that, on any processor. Vectors add to each other and multiply by a scalar.
"""

import math
import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

_FAST = ("contract",)  # lets a multiply and an add fuse


class _Vector(types.Type):  # type: ignore[misc]
    def __init__(self, width: int) -> None:
        self.width = width
        self.machine_type = ir.VectorType(ir.FloatType(), width)
        super().__init__(f"Vector{width}")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, vector.machine_type)


def _row_type(table: Any, index: Any) -> _Vector:
    """The part of a record's array that is left after `index`, flattened."""
    return _Vector(math.prod(table.shape[len(index) :]))


def _row_pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    table, index = signature.args[:2]
    pointer = context.make_array(table)(context, builder, arguments[0]).data
    for axis, position_type in enumerate(index):
        position = builder.extract_value(arguments[1], axis)
        position = context.cast(builder, position, position_type, types.intp)
        stride = context.get_constant(types.intp, math.prod(table.shape[axis + 1 :]))
        pointer = builder.gep(pointer, [builder.mul(position, stride)])
    return builder.bitcast(pointer, _row_type(table, index).machine_type.as_pointer())


@intrinsic
def load(_: Any, table: Any, index: Any) -> Any:
    """`table[index]` as a vector; `index` is a tuple."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_row_pointer(context, builder, signature, arguments), align=4)

    return _row_type(table, index)(table, index), generate


@intrinsic
def store(_: Any, table: Any, index: Any, vector: Any) -> Any:
    """`table[index] = vector`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _row_pointer(context, builder, signature, arguments), align=4)

    return types.void(table, index, _row_type(table, index)), generate


@intrinsic
def relu(_: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        zero = ir.Constant(vector.machine_type, None)
        return builder.select(builder.fcmp_ordered(">", arguments[0], zero), arguments[0], zero)

    return vector(vector), generate


@type_callable(operator.add)
@type_callable(operator.iadd)
@type_callable(operator.mul)
def _type_arithmetic(_: Any) -> Any:
    return lambda left, right: left if isinstance(left, _Vector) else None


@lower_builtin(operator.add, _Vector, _Vector)
@lower_builtin(operator.iadd, _Vector, _Vector)
def _add(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.fadd(*arguments, flags=_FAST)


@lower_builtin(operator.mul, _Vector, types.float32)
def _scale(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    vector, scalar = arguments
    first_lane = ir.Constant(ir.VectorType(ir.IntType(32), vector.type.count), None)
    lanes = builder.insert_element(vector, scalar, ir.IntType(32)(0))
    return builder.fmul(vector, builder.shuffle_vector(lanes, lanes, first_lane), flags=_FAST)
