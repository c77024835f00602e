"""Compile an entry point with Numba, into an object file that runs without it."""

import sys
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import binding as llvm
from llvmlite import ir
from numba.extending import overload, register_jitable

from bartizan.native import jit, vector_code  # noqa: F401 (importing it teaches Numba vectors)
from bartizan.native.loader import SYMBOL, target_machine
from bartizan.native.signature import FAILED, Parameter, Scalar, parameters_of

# Kernels never allocate, so they need no reference counts (`_nrt`), and never divide by zero.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_BYTE, _INTEGER = ir.IntType(8), ir.IntType(64)
_POINTER = _BYTE.as_pointer()
_SCALARS = {
    int: (numba.int64, _INTEGER),
    float: (numba.float64, ir.DoubleType()),
    bool: (numba.boolean, _BYTE),
}
_RETURNED = ir.IntType(32)(0), ir.IntType(32)(-2)  # the statuses for a value, and for None
_FROM_THE_C_LIBRARY = ("llvm.", "mem", "sqrt")


def compile_entry_point(function: Callable[..., Any]) -> bytes:
    """Return an object file with one C function, `SYMBOL`."""
    while jit.undeclared:
        decorator, callee = jit.undeclared.pop()
        _DECLARE[decorator](callee)
    parameters = parameters_of(function)
    types = tuple(map(_numba_type, parameters))
    returns_none = function.__annotations__["return"] is None
    signature = (numba.none if returns_none else numba.int64)(*types)
    compiled = numba.njit(signature, no_cpython_wrapper=True, **_OPTIONS)(function)
    name = compiled.overloads[types].fndesc.mangled_name
    # LLVM has lowered this code once, which can leave a false promise that a byte is under 128.
    module = llvm.parse_assembly(compiled.inspect_llvm(types).replace("zext nneg", "zext"))
    caller = llvm.parse_assembly(str(_c_caller(name, parameters, returns_none)))
    caller.triple, caller.data_layout = module.triple, module.data_layout
    module.link_in(caller)
    _drop_unused(module)
    _require_self_contained(module)
    return bytes(target_machine().emit_object(module))


def _declare_inlined(function: Callable[..., Any]) -> None:
    """Numba pastes in only its own kind of function, so that takes the plain one's place."""
    inlined = numba.njit(inline="always", **_OPTIONS)(function)
    for name, module in list(sys.modules.items()):
        if name.startswith("bartizan.") and vars(module).get(function.__name__) is function:
            setattr(module, function.__name__, inlined)


def _declare_character_class(test: Callable[[int], bool]) -> None:
    def implement(_: Any) -> Callable[[int], bool]:
        answers = np.array([False, *map(test, range(sys.maxunicode + 1))])
        changes = np.flatnonzero(answers[1:] != answers[:-1]).astype(np.int32)

        def search(code: int) -> bool:
            low, high = 0, len(changes)
            while low < high:
                middle = low + high >> 1
                low, high = (middle + 1, high) if changes[middle] <= code else (low, middle)
            return low & 1 == 1

        return search

    overload(test, jit_options=_OPTIONS, strict=False)(implement)


_DECLARE = {
    "kernel": register_jitable(**_OPTIONS),
    "inlined": _declare_inlined,
    "character_class": _declare_character_class,
}


def _numba_type(parameter: Parameter) -> Any:
    if isinstance(parameter, Scalar):
        return _SCALARS[parameter.kind][0]
    element = numba.from_dtype(parameter.dtype)
    return element[::1] if parameter.is_array else element


def _c_caller(name: str, parameters: list[Parameter], returns_none: bool) -> ir.Module:
    """Write a C function that calls one of Numba's, which reports exceptions by a status.

    Numba's own `cfunc` would need its runtime for that, and would print the error and go on.
    """
    c_types: list[ir.Type] = []
    for parameter in parameters:
        if isinstance(parameter, Scalar):
            c_types.append(_SCALARS[parameter.kind][1])
        else:
            c_types += [_POINTER, _INTEGER][: len(parameter.c_types)]
    module = ir.Module()
    caller = ir.Function(module, ir.FunctionType(_INTEGER, c_types), SYMBOL)
    builder, given = ir.IRBuilder(caller.append_basic_block()), iter(caller.args)
    result = builder.alloca(_INTEGER)
    arguments = [result, builder.alloca(_POINTER)]  # the second is for the exception
    for parameter in parameters:
        if isinstance(parameter, Scalar) or not parameter.is_array:
            arguments.append(next(given))
        else:  # owner, parent, size, item size, data, shape and stride
            data, length, step = next(given), next(given), _INTEGER(parameter.dtype.itemsize)
            arguments += _POINTER(None), _POINTER(None), length, step, data, length, step
    callee_type = ir.FunctionType(ir.IntType(32), [argument.type for argument in arguments])
    status = builder.call(ir.Function(module, callee_type, name), arguments)
    has_returned = builder.or_(*(builder.icmp_signed("==", status, code) for code in _RETURNED))
    value = _INTEGER(0) if returns_none else builder.load(result)
    builder.ret(builder.select(has_returned, value, _INTEGER(FAILED)))
    return module


def _drop_unused(module: Any) -> None:
    """Only that: a pass that reasons about values is not safe on code that LLVM has lowered."""
    for symbol in (*module.functions, *module.global_variables):
        if not symbol.is_declaration and symbol.name != SYMBOL:
            symbol.linkage = "internal"
    passes = llvm.create_new_module_pass_manager()
    passes.add_global_dead_code_eliminate_pass()
    tuning = llvm.create_pipeline_tuning_options()
    passes.run(module, llvm.create_pass_builder(target_machine(), tuning))


def _require_self_contained(module: Any) -> None:
    """Code that used Numba's runtime, or an address in this process, would crash another."""
    for symbol in (*module.functions, *module.global_variables):
        is_foreign = symbol.is_declaration and not symbol.name.startswith(_FROM_THE_C_LIBRARY)
        if is_foreign or symbol.name.startswith("numba.dynamic.globals"):
            raise TypeError(f"a kernel depends on {symbol.name}, which cannot be cached")
