"""Counting which items lie in each other's windows, a row of the table at a time."""

import numpy as np

from lexmap.kernels.jit import hot_kernel
from lexmap.kernels.simd import prefetch

_LOOKAHEAD = 8


@hot_kernel
def sort_positions(items: np.ndarray, cursors: np.ndarray, positions: np.ndarray) -> None:
    """List each item's positions from its cursor on."""
    for position in range(len(items)):
        item = np.uint32(items[position])
        positions[cursors[item]] = position
        cursors[item] += 1


@hot_kernel
def count_rows(
    items: np.ndarray,
    lows: np.ndarray,
    highs: np.ndarray,
    starts: np.ndarray,
    positions: np.ndarray,
    rows: np.ndarray,
    by_distance: np.ndarray,
    sums: np.ndarray,
    firsts: np.ndarray,
    seconds: np.ndarray,
    counts: np.ndarray,
) -> int:
    """For each row's item, sum up its neighbours that are no greater; return the number of pairs.

    One dense row of `sums` takes the place of a hash table. It starts and ends as zeros.
    """
    size = 0
    for row in rows:
        first = size
        for k in range(starts[row], starts[row + 1]):
            ahead = positions[min(k + _LOOKAHEAD, len(positions) - 1)]
            prefetch(items, ahead - 8), prefetch(items, ahead + 8)
            prefetch(lows, ahead), prefetch(highs, ahead)
            centre = positions[k]
            for position in range(lows[centre], highs[centre]):
                other = np.uint32(items[np.uint32(position)])
                counted = (other <= row) & (position != centre)
                seconds[np.uint64(size)] = other
                size += counted & (sums[other] == 0)
                sums[other] += by_distance[np.uint32(abs(position - centre))] * counted
        for k in range(first, size):
            firsts[k], counts[k] = row, sums[seconds[k]]
            sums[seconds[k]] = 0
    return size
