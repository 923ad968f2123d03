"""Cosines between documents and sparse profiles of words."""

import numpy as np

from lexmap.kernels.jit import helper, hot_kernel


@helper
def _fill_bag(tokens: np.ndarray, weights: np.ndarray, bag: np.ndarray, words: np.ndarray) -> int:
    """Make an empty bag the tokens' unit vector, list its words, and return how many there are."""
    size = 0
    for token in tokens:
        # Always written and seldom kept: a branch here would be mispredicted.
        words[size] = token
        size += bag[token] == 0
        bag[token] += 1
    squares = 1e-12
    for word in words[:size]:
        bag[word] = np.sqrt(bag[word]) * weights[word]
        squares += bag[word] * bag[word]
    scale = 1 / np.sqrt(squares)
    for word in words[:size]:
        bag[word] *= scale
    return size


@hot_kernel
def sum_bags(
    tokens: np.ndarray,
    spans: np.ndarray,
    weights: np.ndarray,
    bag: np.ndarray,
    words: np.ndarray,
    values: np.ndarray,
) -> int:
    """List the words and values of a sum of unit vectors, from rows of start, end and scale."""
    count = 0
    for span in range(len(spans)):
        size = _fill_bag(tokens[spans[span, 0] : spans[span, 1]], weights, bag, words[count:])
        for entry in range(count, count + size):
            values[entry] = bag[words[entry]] * spans[span, 2]
            bag[words[entry]] = 0
        count += size
    for entry in range(count):
        bag[words[entry]] += values[entry]
    distinct = 0
    for entry in range(count):
        word = words[entry]
        words[distinct], values[distinct] = word, bag[word]
        distinct += bag[word] > 0
        bag[word] = 0
    return distinct


@hot_kernel
def measure_cosines(
    tokens: np.ndarray,
    spans: np.ndarray,
    weights: np.ndarray,
    bag: np.ndarray,
    words: np.ndarray,
    profile_words: np.ndarray,
    profile_values: np.ndarray,
    cosines: np.ndarray,
) -> None:
    """For each row of start, end and profile. A span is counted once if its rows are together."""
    size = 0
    for span in range(len(spans)):
        start, end, profile = spans[span, 0], spans[span, 1], spans[span, 2]
        if span == 0 or start != spans[span - 1, 0] or end != spans[span - 1, 1]:
            for word in words[:size]:
                bag[word] = 0
            size = _fill_bag(tokens[start:end], weights, bag, words)
        total = 0.0
        for entry in range(profile_words.shape[1]):
            total += bag[profile_words[profile, entry]] * profile_values[profile, entry]
        cosines[span] = total
