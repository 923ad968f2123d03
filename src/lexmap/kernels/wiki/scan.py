"""Scanning bytes, 32 at a time, for sets that are written as in a regular expression.

Texts are raw pointers, which compile far faster than arrays. Each ends with a zero byte, at which
every scan stops, and has `PADDING` bytes after that. A pattern is a literal or a constant.
`+ 0` widens an element to the int64 of other variables, so that no function is compiled twice.
Numba miscompiles `:=` within a subscript, so the passes do without it.
"""

import re
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.types.misc import CPointer, StringLiteral
from numba.extending import intrinsic

Pointer: TypeAlias = Any
"""The elements of an array, with no length. Exists only in compiled code."""

ALPHANUMERIC, HEXADECIMAL = "0-9A-Za-z", "0-9A-Fa-f"
CONTINUATION = "\x80-\xbf"
"""The bytes of a UTF-8 character after its first."""

PADDING = 64
_WIDTH = 32
_BYTE, _WORD = ir.IntType(8), ir.IntType(64)
_BYTES = ir.VectorType(_BYTE, _WIDTH)
_TEXT = CPointer(types.uint8)


def _with_pattern(emit: Callable[..., Any], result: Any, *arguments: Any) -> Any:
    """An intrinsic's signature and code, given its last argument as bytes while compiling."""
    if not isinstance(arguments[-1], StringLiteral):
        return None
    pattern = arguments[-1].literal_value.encode("latin-1")
    return result(*arguments), lambda _, builder, __, values: emit(builder, *values[:-1], pattern)


def _load(builder: Any, text: Any, position: Any, kind: Any = _BYTES) -> Any:
    return builder.load(builder.bitcast(builder.gep(text, [position]), kind.as_pointer()), align=1)


def _store(builder: Any, text: Any, position: Any, value: Any) -> None:
    address = builder.bitcast(builder.gep(text, [position]), value.type.as_pointer())
    builder.store(value, address, align=1)


def _members(builder: Any, value: Any, pattern: bytes) -> Any:
    """Whether a byte, or each byte of a vector, is in a set such as `a-z_`."""
    found = None
    for low, high in re.findall(rb"(.)(?:-(.))?", pattern, re.DOTALL):
        above = builder.sub(value, value.type(low[0]))
        inside = builder.icmp_unsigned("<=", above, value.type((high or low)[0] - low[0]))
        found = inside if found is None else builder.or_(found, inside)
    return found


def _scan(builder: Any, text: Any, start: Any, stops: Callable[[Any, Any], Any]) -> Any:
    """The first position that `stops(bytes, position)` marks."""
    before = builder.block
    loop, done = builder.append_basic_block(), builder.append_basic_block()
    builder.branch(loop)
    builder.position_at_end(loop)
    position = builder.phi(_WORD)
    marks = builder.bitcast(stops(_load(builder, text, position), position), ir.IntType(_WIDTH))
    position.add_incoming(start, before)
    position.add_incoming(builder.add(position, _WORD(_WIDTH)), loop)
    builder.cbranch(builder.icmp_unsigned("==", marks, marks.type(0)), loop, done)
    builder.position_at_end(done)
    return builder.add(position, builder.zext(builder.cttz(marks, cgutils.true_bit), _WORD))


@intrinsic
def pointer(typing: Any, array: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.make_array(array)(context, builder, arguments[0]).data

    return CPointer(array.dtype)(array), emit


@intrinsic(prefer_literal=True)
def at(typing: Any, text: Any, position: Any, word: Any) -> Any:
    """Whether the word stands at the position."""

    def emit(builder: Any, text: Any, position: Any, word: bytes) -> Any:
        kind = ir.IntType(8 * len(word))
        expected = kind(int.from_bytes(word, "little"))
        return builder.icmp_unsigned("==", _load(builder, text, position, kind), expected)

    return _with_pattern(emit, types.boolean, _TEXT, types.intp, word)


@intrinsic(prefer_literal=True)
def among(typing: Any, text: Any, position: Any, members: Any) -> Any:
    """Whether the byte at the position is in the set."""

    def emit(builder: Any, text: Any, position: Any, members: bytes) -> Any:
        return _members(builder, _load(builder, text, position, _BYTE), members)

    return _with_pattern(emit, types.boolean, _TEXT, types.intp, members)


@intrinsic(prefer_literal=True)
def skip_to(typing: Any, text: Any, position: Any, members: Any) -> Any:
    """The position of the next byte in the set, or of the end."""

    def emit(builder: Any, text: Any, start: Any, members: bytes) -> Any:
        return _scan(builder, text, start, lambda v, _: _members(builder, v, members + b"\0-\0"))

    return _with_pattern(emit, types.intp, _TEXT, types.intp, members)


@intrinsic(prefer_literal=True)
def skip_over(typing: Any, text: Any, position: Any, members: Any) -> Any:
    """The position of the next byte that is not in the set."""

    def emit(builder: Any, text: Any, start: Any, members: bytes) -> Any:
        return _scan(builder, text, start, lambda v, _: builder.not_(_members(builder, v, members)))

    return _with_pattern(emit, types.intp, _TEXT, types.intp, members)


@intrinsic(prefer_literal=True)
def copy_to(typing: Any, out: Any, size: Any, text: Any, position: Any, members: Any) -> Any:
    """Copy up to the next byte in the set, and count the bytes. Spoils 32 more bytes of `out`.

    A space in the set stops only at a space that another follows.
    """

    def emit(builder: Any, out: Any, size: Any, text: Any, start: Any, members: bytes) -> Any:
        def stops(value: Any, position: Any) -> Any:
            _store(builder, out, builder.add(size, builder.sub(position, start)), value)
            found = _members(builder, value, members.replace(b" ", b"") + b"\0-\0")
            if b" " not in members:
                return found
            following = _load(builder, text, builder.add(position, _WORD(1)))
            spaces = (_members(builder, vector, b" ") for vector in (value, following))
            return builder.or_(found, builder.and_(*spaces))

        return builder.sub(_scan(builder, text, start, stops), start)

    return _with_pattern(emit, types.intp, _TEXT, types.intp, _TEXT, types.intp, members)


@intrinsic(prefer_literal=True)
def put(typing: Any, out: Any, size: Any, word: Any) -> Any:
    """Write a word after the first `size` bytes, and give the new size."""

    def emit(builder: Any, out: Any, size: Any, word: bytes) -> Any:
        _store(builder, out, size, ir.IntType(8 * len(word))(int.from_bytes(word, "little")))
        return builder.add(size, _WORD(len(word)))

    return _with_pattern(emit, types.intp, _TEXT, types.intp, word)


@intrinsic
def append(typing: Any, out: Any, size: Any, text: Any, start: Any, end: Any) -> Any:
    """Write `text[start:end]`, which may overlap, after `size` bytes, and give the new size."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        out, size, text, start, end = arguments
        count = builder.sub(end, start)
        cgutils.raw_memmove(builder, builder.gep(out, [size]), builder.gep(text, [start]), count, 1)
        return builder.add(size, count)

    return types.intp(_TEXT, types.intp, _TEXT, types.intp, types.intp), emit
