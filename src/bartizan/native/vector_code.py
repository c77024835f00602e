"""Teach Numba the operations of `vectors`."""

import math
import operator
from collections.abc import Callable, Iterator
from functools import reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function, make_anonymous_struct
from numba.extending import lower_builtin, models, register_model, type_callable

from bartizan.native.vectors import load, peak, relu, store

_FAST = ("contract",)  # lets a multiply and an add fuse


class _Vector(types.Type):  # type: ignore[misc]
    """Kept in pieces whose widths are powers of two. LLVM takes any other apart, lane by lane."""

    def __init__(self, width: int) -> None:
        widths = [1 << bit for bit in reversed(range(width.bit_length())) if width >> bit & 1]
        self.machine_type = ir.LiteralStructType([ir.VectorType(ir.FloatType(), n) for n in widths])
        super().__init__(f"Vector{width}")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, vector.machine_type)


def _row_type(table: Any, index: Any) -> _Vector:
    """The part of a record's array that is left after `index`, flattened."""
    return _Vector(math.prod(table.shape[len(index) :]))


def _pieces(builder: Any, vector: Any) -> list[Any]:
    return [builder.extract_value(vector, place) for place in range(len(vector.type))]


def _by_piece(builder: Any, operation: Callable[..., Any], *vectors: Any) -> Any:
    pieces = (_pieces(builder, vector) for vector in vectors)
    return make_anonymous_struct(builder, list(map(operation, *pieces)))


def _larger(builder: Any, one: Any, other: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", one, other), one, other)


def _piece_pointers(context: Any, builder: Any, signature: Any, arguments: Any) -> Iterator[Any]:
    table, index = signature.args[:2]
    pointer = context.make_array(table)(context, builder, arguments[0]).data
    for axis, position_type in enumerate(index):
        position = builder.extract_value(arguments[1], axis)
        position = context.cast(builder, position, position_type, types.intp)
        stride = context.get_constant(types.intp, math.prod(table.shape[axis + 1 :]))
        pointer = builder.gep(pointer, [builder.mul(position, stride)])
    for piece in _row_type(table, index).machine_type:
        yield builder.bitcast(pointer, piece.as_pointer())
        pointer = builder.gep(pointer, [context.get_constant(types.intp, piece.count)])


@type_callable(load)
def _type_load(_: Any) -> Any:
    return _row_type


@lower_builtin(load, types.Array, types.BaseTuple)
def _load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    pointers = _piece_pointers(context, builder, signature, arguments)
    return make_anonymous_struct(builder, [builder.load(pointer, align=4) for pointer in pointers])


@type_callable(store)
def _type_store(_: Any) -> Any:
    return lambda table, index, vector: types.void if vector == _row_type(table, index) else None


@lower_builtin(store, types.Array, types.BaseTuple, _Vector)
def _store(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    pointers = _piece_pointers(context, builder, signature, arguments)
    for piece, pointer in zip(_pieces(builder, arguments[2]), pointers, strict=True):
        builder.store(piece, pointer, align=4)
    return context.get_dummy_value()


@type_callable(peak)
def _type_peak(_: Any) -> Any:
    return lambda vector: types.float32


@lower_builtin(peak, _Vector)
def _peak(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    def peak_of(piece: Any) -> Any:
        name = f"llvm.vector.reduce.fmax.v{piece.type.count}f32"
        function_type = ir.FunctionType(ir.FloatType(), [piece.type])
        function = get_or_insert_function(builder.module, function_type, name)
        return builder.call(function, [piece], fastmath=("nnan",))  # weights are checked on loading

    peaks = map(peak_of, _pieces(builder, arguments[0]))
    return reduce(lambda one, other: _larger(builder, one, other), peaks)


@type_callable(relu)
def _type_relu(_: Any) -> Any:
    return lambda vector: vector


@lower_builtin(relu, _Vector)
def _relu(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return _by_piece(builder, lambda piece: _larger(builder, piece, piece.type(None)), arguments[0])


@type_callable(operator.add)
@type_callable(operator.iadd)
@type_callable(operator.mul)
def _type_arithmetic(_: Any) -> Any:
    return lambda left, right: left if isinstance(left, _Vector) else None


@lower_builtin(operator.add, _Vector, _Vector)
@lower_builtin(operator.iadd, _Vector, _Vector)
def _add(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return _by_piece(builder, lambda *pair: builder.fadd(*pair, flags=_FAST), *arguments)


@lower_builtin(operator.mul, _Vector, types.float32)
def _scale(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    def scale(piece: Any) -> Any:
        first_lane = ir.Constant(ir.VectorType(ir.IntType(32), piece.type.count), None)
        lanes = builder.insert_element(piece, arguments[1], ir.IntType(32)(0))
        return builder.fmul(piece, builder.shuffle_vector(lanes, lanes, first_lane), flags=_FAST)

    return _by_piece(builder, scale, arguments[0])
