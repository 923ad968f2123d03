"""From a range of tokens to the words that are trained on, each with its window."""

import numpy as np

from lexmap.kernels.jit import helper, hot_kernel
from lexmap.kernels.sampling import below, random_bits

ALWAYS = 2**31
"""The chance of a word that is never thinned out."""


@hot_kernel
def find_windows(
    tokens: np.ndarray,
    segments: np.ndarray,
    start: int,
    stop: int,
    word_of: np.ndarray,
    chances: np.ndarray,
    window: int,
    is_fixed: bool,
    seed: int,
    words: np.ndarray,
    lows: np.ndarray,
    highs: np.ndarray,
) -> int:
    """Fill `words`, where the window of word i is words[lows[i]:highs[i]]; return their number.

    `word_of` and `chances` have an entry for each surface form.
    `segments` holds the offsets of the sentences or documents that the range touches. Where it
    cuts one, up to `window` words beyond the cut come too, as context with no window of their own.
    """
    count = 0
    for segment in range(len(segments) - 1):
        opening, closing = segments[segment], segments[segment + 1]
        begin, end = max(opening, start), min(closing, stop)
        first = count
        before = _reach(tokens, word_of, begin - 1, opening - 1, -1, window) + 1
        count = own = _keep(tokens, before, begin, word_of, chances, seed, words, count)
        count = beyond = _keep(tokens, begin, end, word_of, chances, seed, words, count)
        after = _reach(tokens, word_of, end, closing, 1, window)
        count = _keep(tokens, end, after, word_of, chances, seed, words, count)
        for i in range(first, count):
            reach = window if is_fixed else 1 + below(random_bits(seed, -1 - i), window)
            reach = reach if own <= i < beyond else 0
            lows[np.uint64(i)] = max(first, i - reach)
            highs[np.uint64(i)] = min(count, i + reach + 1)
    return count


@helper
def _reach(
    tokens: np.ndarray, word_of: np.ndarray, position: int, limit: int, step: int, wanted: int
) -> int:
    """Where a walk stops that has passed the wanted number of words."""
    while position != limit and wanted:
        wanted -= word_of[tokens[position]] >= 0
        position += step
    return position


@helper
def _keep(
    tokens: np.ndarray,
    begin: int,
    end: int,
    word_of: np.ndarray,
    chances: np.ndarray,
    seed: int,
    words: np.ndarray,
    count: int,
) -> int:
    # Writing every word and counting only some avoids a branch that cannot be predicted.
    for position in range(begin, end):
        surface = np.uint32(tokens[np.uint64(position)])
        words[np.uint64(count)] = word_of[surface]
        count += below(random_bits(seed, position), ALWAYS) < chances[surface]
    return count
