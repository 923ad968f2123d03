"""Bytes, eight at a time. Every array of bytes here needs `PADDING` more after its content."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from lexmap.kernels.jit import helper

PADDING = 16


def padded(content: Any) -> np.ndarray:
    """A copy of a buffer's bytes that may be read past its end."""
    source = np.frombuffer(content, np.uint8)
    copy = np.empty(len(source) + PADDING, np.uint8)
    copy[: len(source)], copy[len(source) :] = source, 0
    return copy


def _pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), ir.IntType(64).as_pointer())


@intrinsic
def load_octet(typing: Any, array: Any, offset: Any) -> Any:
    """Eight bytes as an int64, the first one lowest."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, arguments), align=1)

    return types.int64(array, types.intp), emit


@intrinsic
def store_octet(typing: Any, array: Any, offset: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _pointer(context, builder, signature, arguments), align=1)

    return types.none(array, types.intp, types.int64), emit


@helper
def append(target: np.ndarray, filled: int, source: np.ndarray, start: int, end: int) -> int:
    """Copy `source[start:end]` to `target[filled:]`, and give the new length."""
    store_octet(target, filled, load_octet(source, start))
    done = 8
    while done < end - start:
        store_octet(target, filled + done, load_octet(source, start + done))
        done += 8
    return filled + end - start
