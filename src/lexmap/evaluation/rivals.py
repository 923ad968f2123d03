"""Whether any word is nearer to a sum than its expected answer is.

The sums of a test share their terms: Google's 19,544 have under a thousand words. So each distinct
part is multiplied with the vocabulary once, and a sum's cosines are two such rows added. The
vocabulary goes by in blocks, and a sum drops out as soon as a word beats its answer.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lexmap.model.nearest import unit

_BLOCK = 1024
_SUMS_AT_ONCE = 128
_ROUNDING = 1e-6  # A tie is no win, or a model of equal vectors would be always right.


class Parts(NamedTuple):
    """The distinct halves of some sums."""

    vectors: np.ndarray
    barred: np.ndarray
    """Lines of a part and a row that it is made from, which therefore cannot be the answer."""
    of_sum: np.ndarray
    """The two parts that each sum adds up."""


def unrivalled(parts: Parts, answers: np.ndarray, vectors: np.ndarray, rows: range) -> np.ndarray:
    """For each sum, whether one of its answers is the nearest of these rows of `vectors`.

    `answers` has a line for each sum and row that counts as right.
    """
    head, tail = parts.of_sum.T
    sums, right = answers.T
    cosines = np.vecdot(parts.vectors[head[sums]] + parts.vectors[tail[sums]], unit(vectors[right]))
    bar = np.full(len(head), -np.inf, np.float32)
    np.maximum.at(bar, sums, cosines - _ROUNDING)
    standing = np.ones(len(head), bool)
    for start in rows[::_BLOCK]:
        block = range(start, min(start + _BLOCK, rows.stop))
        scores = parts.vectors @ unit(vectors[block.start : block.stop]).T
        scores[*_within(parts.barred, block)] = -np.inf
        best = scores.max(axis=1)
        threatened = np.flatnonzero(standing & (best[head] + best[tail] >= bar))
        own = _within(answers, block)
        for at in range(0, len(threatened), _SUMS_AT_ONCE):
            chunk = threatened[at : at + _SUMS_AT_ONCE]
            standing[chunk] = _best_rival(scores, parts, chunk, own) < bar[chunk]
    return standing


def _within(lines: np.ndarray, block: range) -> tuple[np.ndarray, np.ndarray]:
    owners, rows = lines.T
    inside = (rows >= block.start) & (rows < block.stop)
    return owners[inside], rows[inside] - block.start


def _best_rival(
    scores: np.ndarray, parts: Parts, sums: np.ndarray, answers: Sequence[np.ndarray]
) -> np.ndarray:
    totals = scores[parts.of_sum[sums, 0]]
    totals += scores[parts.of_sum[sums, 1]]
    owners, columns = answers
    places = np.searchsorted(sums, owners).clip(max=len(sums) - 1)
    here = sums[places] == owners
    totals[places[here], columns[here]] = -np.inf
    return totals.max(axis=1)
