"""Numbers as text, quickly."""

from collections.abc import Iterable

import numpy as np
import orjson


def format_lines(prefixes: Iterable[bytes], rows: np.ndarray, separator: bytes) -> bytes:
    """A line for each row: its prefix, then the shortest digits that read back as each float32."""
    # orjson writes floats some twenty times faster than Python or NumPy does.
    rows = np.ascontiguousarray(rows, np.float32)
    commas = bytes.maketrans(b",", separator)
    parts = []
    for prefix, row in zip(prefixes, rows, strict=True):
        numbers = orjson.dumps(row, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1]
        parts += [prefix, numbers if separator == b"," else numbers.translate(commas), b"\n"]
    return b"".join(parts)
