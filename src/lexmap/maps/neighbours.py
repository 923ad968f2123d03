"""The nearest keys of every point, from the real vectors."""

from typing import NamedTuple

import numpy as np

from lexmap import progress
from lexmap.model.nearest import inverse_norms, nearest

FOR_LAYOUT = 18
LISTED = 10
_PAIRS_AT_ONCE = 1 << 27


class Neighbours(NamedTuple):
    """A line for each point, best first."""

    rows: np.ndarray
    """-1 where there are too few."""
    cosines: np.ndarray


def neighbours_among(vectors: np.ndarray) -> Neighbours:
    """Each vector's nearest others, as many as a layout needs."""
    k = min(FOR_LAYOUT, len(vectors) - 1)
    return find_neighbours(vectors, vectors, np.arange(len(vectors)), k, "neighbours")


def find_neighbours(
    queries: np.ndarray, vectors: np.ndarray, themselves: np.ndarray, k: int, noun: str
) -> Neighbours:
    """`themselves` is each query's own row among the vectors, if it is one of them."""
    step, scales = max(_PAIRS_AT_ONCE // len(vectors), 256), inverse_norms(vectors)
    parts = []
    with progress.track(f"finding the nearest {noun}", len(queries), "keys") as task:
        for start in range(0, len(queries), step):
            some, own = queries[start : start + step], themselves[start : start + step, None]
            parts.append(nearest(some, vectors, k, exclude=own, scales=scales))
            task.advance(len(some))
    return Neighbours(*map(np.concatenate, zip(*parts, strict=True)))
