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
_ROUNDING = 1e-5


class Parts(NamedTuple):
    """The distinct halves of some sums."""

    vectors: np.ndarray
    barred: np.ndarray
    """Lines of a part and a row that it is made from, which therefore cannot be the answer."""
    of_sum: np.ndarray
    """The two parts that each sum adds up."""


def unrivalled(parts: Parts, answers: np.ndarray, vectors: np.ndarray, rows: range) -> np.ndarray:
    """For each sum, whether one of its answers is the nearest of these rows of `vectors`.

    `answers` has a line for each sum and row that counts as right. A tie is no win, or a model
    of equal vectors would be always right.
    """
    head, tail = parts.of_sum.T
    sums, right = answers.T
    cosines = np.vecdot(parts.vectors[head[sums]] + parts.vectors[tail[sums]], unit(vectors[right]))
    bar, own, rival = np.full((3, len(head)), -np.inf, np.float32)
    np.maximum.at(bar, sums, cosines)
    for start in rows[::_BLOCK]:
        block = range(start, min(start + _BLOCK, rows.stop))
        scores = parts.vectors @ unit(vectors[block.start : block.stop]).T
        scores[*_within(parts.barred, block)] = -np.inf
        # `bar` only saves work. The verdict compares numbers that were rounded alike.
        owners, columns = here = _within(answers, block)
        np.maximum.at(own, owners, scores[head[owners], columns] + scores[tail[owners], columns])
        best = scores.max(axis=1)
        may_lose = best[head] + best[tail] >= bar - _ROUNDING
        open_sums = np.flatnonzero(may_lose & (rival <= bar + _ROUNDING))
        for at in range(0, len(open_sums), _SUMS_AT_ONCE):
            chunk = open_sums[at : at + _SUMS_AT_ONCE]
            rival[chunk] = np.maximum(rival[chunk], _best_rival(scores, parts, chunk, here))
    return own > rival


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
