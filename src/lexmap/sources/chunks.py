"""A file of any size and encoding as UTF-8, a few megabytes at a time."""

import codecs
import itertools
import math
import re
from collections.abc import Generator, Iterator
from contextlib import closing
from typing import BinaryIO

import pyarrow as pa

from lexmap.files import decode, encoding_of, open_binary
from lexmap.sources.document import BATCH_BYTES
from lexmap.sources.formats import SourceFile, UnreadableError

# A compressed file may grow to the larger of these. Text grows three to ten times.
MAX_EXPANSION = 500
MAX_EXPANDED_BYTES = 1 << 28

_BREAK_WINDOW = 1 << 16
_TEXT_BREAKS = (b"\n\n", b"\n\r\n", b"\n", b"\r", b" ")
_COMPRESSED = re.compile(rb"\x1f\x8b|BZh[1-9]|\xfd7zXZ|\x28\xb5\x2f\xfd")
_NOT_TEXT = "it is not text; save it as UTF-8 text"


def chunks(
    file: SourceFile, start: int = 0, stop: int | None = None, *, by_line: bool = False
) -> Iterator[bytes]:
    """The text, cut just before a paragraph, line or word break where there is one.

    With `by_line`, only a line that is longer than a chunk is cut.
    """
    blocks = _blocks(file, start, stop, BATCH_BYTES)
    with closing(blocks):
        held = next(blocks, b"")
        narrow: Iterator[bytes] = blocks
        if not start and _is_wide(held):
            narrow = _transcoded(held, blocks)
            held = next(narrow, b"")
        for block in narrow:
            cut = held.rfind(b"\n") if by_line else 0
            cut = cut if cut > 0 else _last_break(held)
            yield _as_utf8(held[:cut])
            held = held[cut:] + block
        if held:
            yield _as_utf8(held)


def head(file: SourceFile) -> bytes:
    """The first kilobytes, as UTF-8."""
    with closing(_blocks(file, 0, None, _BREAK_WINDOW)) as blocks:
        data = next(blocks, b"")
    if _is_wide(data):
        return next(_transcoded(data, iter(())), b"")
    return _as_utf8(data[: _last_break(data)] if len(data) == _BREAK_WINDOW else data)


def whole(file: SourceFile, limit: int) -> bytes:
    """All the bytes of a file whose format cannot be read in pieces."""
    with closing(_blocks(file, 0, None, limit + 1)) as blocks:
        data = next(blocks, b"")
    if len(data) > limit:
        raise UnreadableError(f"it is larger than {limit >> 20} MB; split it, or save it as text")
    return data


def whole_text(file: SourceFile, limit: int) -> str:
    text = decode(whole(file, limit))
    if text is None:
        raise UnreadableError(_NOT_TEXT)
    return text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")


def split_points(file: SourceFile, step: int, *, by_line: bool) -> list[int]:
    """Offsets at which separate readers may start, if the file can be read from its middle."""
    points = []
    with file.path.open("rb") as stream:
        start = stream.read(_BREAK_WINDOW)
        if _COMPRESSED.match(start) or _is_wide(start):
            return []
        for offset in range(step, file.size - step // 4, step):
            stream.seek(offset)
            window = stream.read(min(_BREAK_WINDOW, step // 4))
            cut = window.rfind(b"\n") if by_line else _last_break(window)
            points += [offset + cut] if cut >= 0 else []
    return points


def _blocks(
    file: SourceFile, start: int, stop: int | None, size: int
) -> Generator[bytes, None, None]:
    left = math.inf if stop is None else stop - start
    allowed = max(MAX_EXPANDED_BYTES, MAX_EXPANSION * file.size)
    with file.path.open("rb") if start else open_binary(file.path) as stream:
        if start:
            stream.seek(start)
        while block := _read(stream, int(min(size, left))):
            left -= len(block)
            allowed -= len(block)
            if allowed < 0:
                raise UnreadableError(
                    f"it grows over {MAX_EXPANSION:,} times when unpacked; "
                    "if that is right, unpack it first"
                )
            yield block


def _read(stream: BinaryIO, size: int) -> bytes:
    try:
        return stream.read(size)
    except MemoryError:
        raise
    except Exception as error:  # Each decompressor has errors of its own.
        cause = "cut off" if isinstance(error, EOFError) else f"damaged ({error})"
        raise UnreadableError(f"it is {cause}; get a whole copy") from error


def _is_wide(start: bytes) -> bool:
    """Whether a file is UTF-16, UTF-32 or no text, so that its line feeds are not single bytes."""
    return start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in start[:4096]


def _transcoded(first: bytes, rest: Iterator[bytes]) -> Iterator[bytes]:
    encoding = encoding_of(first[:_BREAK_WINDOW])
    if encoding is None:
        raise UnreadableError(_NOT_TEXT)
    for text in codecs.iterdecode(itertools.chain([first], rest), encoding, "replace"):
        yield text.lstrip("\ufeff").encode()


def _as_utf8(data: bytes) -> bytes:
    offsets = pa.array([0, len(data)], pa.int32()).buffers()[1]
    try:
        pa.StringArray.from_buffers(1, offsets, pa.py_buffer(data)).validate(full=True)
    except pa.ArrowInvalid:
        text = decode(data)
        if text is None:
            raise UnreadableError(_NOT_TEXT) from None
        return text.encode()
    return data.removeprefix(codecs.BOM_UTF8)


def _last_break(data: bytes) -> int:
    window = max(1, len(data) - _BREAK_WINDOW)
    for separator in _TEXT_BREAKS:
        if (cut := data.rfind(separator, window)) > 0:
            return cut
    starts = (at for at in range(len(data) - 1, window, -1) if data[at] & 0xC0 != 0x80)
    return next(starts, len(data))
