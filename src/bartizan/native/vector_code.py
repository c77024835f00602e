"""Teach Numba the operations of `vectors`."""

import math
import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from bartizan.native.vectors import load, relu, store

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


@type_callable(load)
def _type_load(_: Any) -> Any:
    return _row_type


@lower_builtin(load, types.Array, types.BaseTuple)
def _load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.load(_row_pointer(context, builder, signature, arguments), align=4)


@type_callable(store)
def _type_store(_: Any) -> Any:
    return lambda table, index, vector: types.void if vector == _row_type(table, index) else None


@lower_builtin(store, types.Array, types.BaseTuple, _Vector)
def _store(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    builder.store(arguments[2], _row_pointer(context, builder, signature, arguments), align=4)
    return context.get_dummy_value()


@type_callable(relu)
def _type_relu(_: Any) -> Any:
    return lambda vector: vector


@lower_builtin(relu, _Vector)
def _relu(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    zero = ir.Constant(arguments[0].type, None)
    return builder.select(builder.fcmp_ordered(">", arguments[0], zero), arguments[0], zero)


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
