"""Reading a bzip2 file from any point, by the blocks that it is made of.

Blocks stand alone, but start at any bit. Each is found by its 48-bit mark, moved to a byte
boundary and wrapped as a stream of its own, so one stream reads as many do and no index is needed.
"""

import functools
import io
from collections.abc import Iterator
from typing import BinaryIO

import indexed_bzip2
import numpy as np

_BLOCK_MARK, _END_MARK = 0x314159265359, 0x177245385090
_READ_BYTES = 1 << 19
_LARGEST_BLOCK = 2 << 20
_MOST_SYMBOLS = 900_000


class DamagedBlockError(Exception):
    """Holds the block's position."""


def read_blocks(file: BinaryIO, start: int) -> Iterator[tuple[int, bytes]]:
    """The first byte's position and the content of each whole block that starts from `start` on."""
    file.seek(start)
    data = b""
    while more := file.read(_READ_BYTES):
        data += more
        opened = None
        for bit, starts_block in _find_marks(data):
            if opened is not None:
                content = _decompress(data, opened, bit)
                if content is None:
                    continue  # One mark in 2**48 bits is chance, so the block may go on.
                yield start + opened // 8, content
            opened = bit if starts_block else None
        if opened is not None and len(data) - opened // 8 > _LARGEST_BLOCK:
            raise DamagedBlockError(start + opened // 8)
        used = max(len(data) - 16, 0) if opened is None else opened // 8
        start, data = start + used, data[used:]


def _bits(data: bytes, start: int, count: int) -> int:
    window = data[start // 8 : start // 8 + 16].ljust(16, b"\0")
    return int.from_bytes(window) >> (128 - start % 8 - count) & ((1 << count) - 1)


@functools.cache
def _pair_offsets() -> np.ndarray:
    """For each pair of bytes, a bit for every offset below 16 at which a mark holds it."""
    table = np.zeros(1 << 16, np.uint16)
    for mark in (_BLOCK_MARK, _END_MARK):
        for offset in range(16):
            pair = (mark >> (32 - offset) & 0xFFFF).to_bytes(2)
            table[np.frombuffer(pair, np.uint16)] |= 1 << offset
    return table


def _find_marks(data: bytes) -> Iterator[tuple[int, bool]]:
    """The bit at which each mark starts, and whether a block follows or a stream ends."""
    offsets = _pair_offsets().take(np.frombuffer(data, np.uint16, len(data) // 2))
    candidates = np.flatnonzero(offsets != 0)
    for pair, possible in zip(candidates.tolist(), offsets[candidates].tolist(), strict=True):
        while possible:
            offset = possible.bit_length() - 1
            possible ^= 1 << offset
            bit = 16 * pair - offset
            mark = _bits(data, bit, 48) if bit >= 0 else 0
            # After a block's mark come its checksum and the number of one of its symbols.
            if mark == _END_MARK or (
                mark == _BLOCK_MARK and _bits(data, bit + 80, 25) < _MOST_SYMBOLS
            ):
                yield bit, mark == _BLOCK_MARK


def _decompress(data: bytes, start: int, end: int) -> bytes | None:
    whole_bytes, spare = divmod(end - start, 8)
    source = np.frombuffer(data, np.uint8, whole_bytes + 1, start // 8)
    shift = start % 8
    body = source[:-1] << shift | source[1:] >> (8 - shift)
    # The checksum of a stream of one block is that of the block.
    ending = _bits(data, end - spare, spare) << 80 | _END_MARK << 32 | _bits(data, start + 48, 32)
    stream = b"".join([b"BZh9", body, (ending << (8 - spare)).to_bytes(11)[: 10 + (spare > 0)]])
    try:
        with indexed_bzip2.open(io.BytesIO(stream), parallelization=1) as reader:
            return reader.read()
    except (RuntimeError, ValueError):
        return None
