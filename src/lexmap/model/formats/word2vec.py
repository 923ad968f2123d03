"""word2vec's binary rows: a key, a space and float32 numbers."""

import mmap

import numpy as np

from lexmap.model.formats.common import DamageError, check_count


def read_rows(
    content: bytes | mmap.mmap, start: int, count: int, dim: int
) -> tuple[list[bytes], np.ndarray]:
    keys, numbers = [], bytearray()
    size, length = 4 * dim, len(content)
    for _ in range(count):
        first = content.find(b" ", start) + 1
        if not 0 < first <= length - size:
            break
        # The C tool ends each row with a line feed, and gensim does not.
        keys.append(content[start : first - 1].lstrip(b"\n"))
        start = first + size
        numbers += content[first:start]
    check_count(len(keys), count)
    if content[start : start + 4096].strip():
        raise DamageError(f"it goes on after the {count:,} keys of {dim} numbers in its header")
    return keys, np.frombuffer(numbers, "<f4").reshape(count, dim)
