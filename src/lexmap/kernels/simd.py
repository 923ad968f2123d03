"""A float32 vector type for Numba, as wide as the CPU's registers.

LLVM picks the instructions, so one kernel serves every CPU. Arrays are flat and contiguous,
offsets count elements, and nothing is bounds-checked.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from lexmap.kernels.jit import LANES

Vector: TypeAlias = Any
"""Exists only in compiled code. It has `+`, `-`, `*` and `/`."""

LINE = 16
"""Floats in a cache line."""

_I32 = ir.IntType(32)
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__(f"float32x{LANES}")


vector = _VectorType()


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def padded_width(dim: int) -> int:
    """The length of a row that fills whole cache lines."""
    return -(-dim // LINE) * LINE


def aligned_zeros(rows: int, width: int) -> np.ndarray:
    """A float32 matrix that starts on a cache line."""
    memory = np.zeros(rows * width + LINE, np.float32)
    skip = -memory.ctypes.data % (4 * LINE) // 4
    return memory[skip : skip + rows * width].reshape(rows, width)


def _is_flat(array: Any) -> bool:
    return isinstance(array, types.Array) and array.ndim == 1 and array.layout == "C"


def _is_flat_floats(array: Any) -> bool:
    return _is_flat(array) and array.dtype == types.float32


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(array.data, [arguments[1]], inbounds=True)


def _call(builder: Any, name: str, arguments: Sequence[Any]) -> Any:
    signature = ir.FunctionType(_VECTOR, [_VECTOR] * len(arguments))
    function = cgutils.get_or_insert_function(builder.module, signature, f"{name}.v{LANES}f32")
    return builder.call(function, arguments)


def _shuffle(builder: Any, a: Any, b: Any, order: Sequence[int]) -> Any:
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(_I32, len(order)), list(order)))


@intrinsic
def load(typing: Any, array: Any, offset: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = _address(context, builder, signature, arguments)
        return builder.load(builder.bitcast(pointer, _VECTOR.as_pointer()), align=4)

    return (vector(array, types.intp), emit) if _is_flat_floats(array) else None


@intrinsic
def store(typing: Any, array: Any, offset: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = _address(context, builder, signature, arguments)
        builder.store(arguments[2], builder.bitcast(pointer, _VECTOR.as_pointer()), align=4)

    is_writable = _is_flat_floats(array) and array.mutable
    return (types.none(array, types.intp, vector), emit) if is_writable else None


@intrinsic
def prefetch(typing: Any, array: Any, offset: Any) -> Any:
    """Start fetching the cache line of an element that is about to be written."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        byte = builder.bitcast(_address(context, builder, signature, arguments), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _I32, _I32, _I32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [byte, _I32(1), _I32(3), _I32(1)])

    return (types.none(array, types.intp), emit) if _is_flat(array) else None


@intrinsic
def keep_rolled(typing: Any) -> Any:
    """Emits nothing, but stops LLVM unrolling a short loop into one that spills registers."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True)

    return types.none(), emit


@intrinsic
def splat(typing: Any, value: Any) -> Any:
    """The number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(ir.Constant(_VECTOR, ir.Undefined), arguments[0], _I32(0))
        return _shuffle(builder, first, first, [0] * LANES)

    return vector(types.float32), emit


@intrinsic
def lane(typing: Any, value: Any, index: Any) -> Any:
    return types.float32(vector, types.intp), lambda c, builder, s, a: builder.extract_element(*a)


@intrinsic
def fma(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c"""
    return vector(vector, vector, vector), lambda c, b, s, a: _call(b, "llvm.fmuladd", a)


@intrinsic
def rough_inverse_sqrt(typing: Any, value: Any) -> Any:
    """1 / sqrt(value) within 4%, by halving and negating the exponent's bits."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        integers = ir.VectorType(_I32, LANES)
        halved = builder.lshr(builder.bitcast(arguments[0], integers), integers([1] * LANES))
        return builder.bitcast(builder.sub(integers([0x5F3759DF] * LANES), halved), _VECTOR)

    return vector(vector), emit


@intrinsic
def clamp(typing: Any, value: Any, low: Any, high: Any) -> Any:
    """NaN becomes `low`, so callers must look for divergence in the weights."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value, low, high = arguments
        value = builder.select(builder.fcmp_ordered(">", value, low), value, low)
        return builder.select(builder.fcmp_ordered("<", value, high), value, high)

    return vector(vector, vector, vector), emit


@intrinsic
def total(typing: Any, value: Any) -> Any:
    """The sum of the lanes."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value = arguments[0]
        while half := value.type.count // 2:
            low, high = (_shuffle(builder, value, value, range(i, i + half)) for i in (0, half))
            value = builder.fadd(low, high)
        return builder.extract_element(value, _I32(0))

    return types.float32(vector), emit


@intrinsic
def sums(typing: Any, vectors: Any) -> Any:
    """Lane i of the result is the sum of vectors[i]; lanes past the tuple are zero."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        level = cgutils.unpack_tuple(builder, arguments[0])
        level += [ir.Constant(_VECTOR, [0.0] * LANES)] * (LANES - len(level))
        even, odd = range(0, 2 * LANES, 2), range(1, 2 * LANES, 2)
        while len(level) > 1:
            level = [
                builder.fadd(_shuffle(builder, a, b, even), _shuffle(builder, a, b, odd))
                for a, b in zip(level[::2], level[1::2], strict=True)
            ]
        return level[0]

    return (vector(vectors), emit) if len(vectors) <= LANES else None


def _define(python_operator: Callable[..., Any], instruction: str) -> None:
    @type_callable(python_operator)
    def result_type(context: Any) -> Any:
        return lambda a, b: vector if a == b == vector else None

    @lower_builtin(python_operator, _VectorType, _VectorType)
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
