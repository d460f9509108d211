"""A Numba type for a run of float32 cells that are worked on at once.

The compiler's own vectoriser gives up on a loop that updates arrays in place, and on many CPUs
picks half-width registers. LLVM maps this type onto the widest that the CPU has, and each lane
follows IEEE arithmetic, so results do not depend on the width. All but `aligned_zeros` is for use
inside kernels. Nothing checks bounds.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped, unused-ignore]
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from gisplan.arrays import FloatArray

WIDTH = 16  # one cache line, and one AVX-512 register

Lanes: TypeAlias = Any
Emit: TypeAlias = Callable[..., Any]

_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_INTEGERS = ir.VectorType(ir.IntType(32), WIDTH)


class _LanesType(types.Type):
    pass


_LANES = _LanesType(f"float32x{WIDTH}")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def aligned_zeros(shape: tuple[int, ...]) -> FloatArray:
    """A float32 array that starts on a cache line."""
    size = math.prod(shape)
    memory = np.zeros(size + WIDTH, np.float32)
    start = -memory.ctypes.data // memory.itemsize % WIDTH
    return memory[start : start + size].reshape(shape)


def _spread(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    """A number in every lane, or lanes as they are."""
    if kind == _LANES:
        return value
    number = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(_FLOATS(ir.Undefined), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INTEGERS([0] * WIDTH))


def _lanewise(emit: Emit) -> Any:
    """A kernel function of lanes or numbers, from one that emits its instructions."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_spread(context, builder, *pair) for pair in pairs))

    by_arity = {
        2: lambda _, a: (_LANES(a), generate),
        3: lambda _, a, b: (_LANES(a, b), generate),
        4: lambda _, a, b, c: (_LANES(a, b, c), generate),
    }
    return intrinsic(by_arity[emit.__code__.co_argcount])


def _call(builder: Any, name: str, *values: Any) -> Any:
    kind = ir.FunctionType(_FLOATS, [_FLOATS] * len(values))
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f32")
    return builder.call(function, values)


def _overload_operator(symbol: Any, emit: Emit) -> None:
    apply = _lanewise(emit)
    overload(symbol)(lambda a, b: (lambda a, b: apply(a, b)) if _LANES in (a, b) else None)


_overload_operator(operator.add, lambda ir, a, b: ir.fadd(a, b))
_overload_operator(operator.sub, lambda ir, a, b: ir.fsub(a, b))
_overload_operator(operator.mul, lambda ir, a, b: ir.fmul(a, b))
_overload_operator(operator.truediv, lambda ir, a, b: ir.fdiv(a, b))

spread = _lanewise(lambda ir, a: a)
negative = _lanewise(lambda ir, a: ir.fneg(a))
absolute = _lanewise(lambda ir, a: _call(ir, "fabs", a))
root = _lanewise(lambda ir, a: _call(ir, "sqrt", a))
multiply_add = _lanewise(lambda ir, a, b, c: _call(ir, "fmuladd", a, b, c))
larger = _lanewise(lambda ir, a, b: ir.select(ir.fcmp_ordered(">", a, b), a, b))
smaller = _lanewise(lambda ir, a, b: ir.select(ir.fcmp_ordered("<", a, b), a, b))
# A float's bits, read as a whole number, are close to its scaled and shifted logarithm. So half of
# them give the square root of x within 4 %, and a third the cube root of 2x. Both are fitted.
root_guess = _lanewise(lambda ir, a: _scale_bits(ir, a, 1, 1, 0x1FBB67A8))
cube_root_guess = _lanewise(lambda ir, a: _scale_bits(ir, a, 16, 2**16 // 3, 712_772_000))
# The cells one place to the west of `a`, given the line `before` it; and likewise to the east.
west_of = _lanewise(lambda ir, before, a: _window(ir, before, a, WIDTH - 1))
east_of = _lanewise(lambda ir, a, after: _window(ir, a, after, 1))


def _scale_bits(builder: Any, lanes: Any, shift: int, times: int, offset: int) -> Any:
    bits = builder.lshr(builder.bitcast(lanes, _INTEGERS), _INTEGERS(shift))
    bits = builder.add(builder.mul(bits, _INTEGERS(times)), _INTEGERS(offset))
    return builder.bitcast(bits, _FLOATS)


def _window(builder: Any, first: Any, second: Any, start: int) -> Any:
    return builder.shuffle_vector(first, second, _INTEGERS(list(range(start, start + WIDTH))))


def _greatest(_: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(ir.FloatType(), [_FLOATS])
        name = f"llvm.vector.reduce.fmax.v{WIDTH}f32"
        function = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(function, values, fastmath=("nnan",))

    return types.float32(_LANES), generate


def _total(_: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sums = values[0]
        for apart in (8, 4, 2, 1):  # always in this order, so that every CPU rounds alike
            sums = builder.fadd(sums, _window(builder, sums, sums, apart))
        return builder.extract_element(sums, ir.IntType(32)(0))

    return types.float32(_LANES), generate


def _positive(_: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        flags = builder.fcmp_ordered(">", values[0], _FLOATS([0.0] * WIDTH))
        return builder.bitcast(flags, ir.IntType(WIDTH))

    return types.uint16(_LANES), generate


greatest: Any = intrinsic(_greatest)  # the largest lane, as a number
total: Any = intrinsic(_total)
positive: Any = intrinsic(_positive)  # a bit for each lane above zero; bit 0 is the westmost


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), _FLOATS.as_pointer())


def _load(_: Any, array: Any, start: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=4)

    return (_LANES(array, types.intp), generate) if array.dtype == types.float32 else None


def _store(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=4)

    signature = types.none(array, types.intp, _LANES)
    return (signature, generate) if array.dtype == types.float32 else None


def _prefetch(_: Any, array: Any, start: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, values), cgutils.voidptr_t)
        to_read_data_in_level_2 = [ir.IntType(32)(flag) for flag in (0, 2, 1)]
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[ir.IntType(32)] * 3])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(hint, [address, *to_read_data_in_level_2])

    return types.none(array, types.intp), generate


load: Any = intrinsic(_load)
store: Any = intrinsic(_store)
prefetch: Any = intrinsic(_prefetch)  # a hint, which is harmless past the array's end
