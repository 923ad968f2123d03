"""The loops that feed the update step: skip-gram and CBOW, on whole words or on their parts."""

from typing import NamedTuple

import numpy as np

from lexmap.kernels.jit import LANES, helper, hot_kernel
from lexmap.kernels.sampling import draw, random_bits
from lexmap.kernels.simd import LINE, keep_rolled, load, prefetch, splat, store
from lexmap.kernels.update import BLOCK, correct, log_loss, predict, read_targets

LOOKAHEAD = 2
"""How many words, and how many blocks of targets, are fetched before they are needed."""


class Rows(NamedTuple):
    """Where a thread finds a matrix in the weights. It has its own copy of the `hot` first rows."""

    shared: int
    own: int
    hot: int


class Parts(NamedTuple):
    """Word w is the mean of the input rows rows[starts[w]:starts[w + 1]]."""

    starts: np.ndarray
    rows: np.ndarray


class Bench(NamedTuple):
    """All that one thread works with. Rows lie `width` apart in the flat `weights`."""

    weights: np.ndarray
    width: int
    inputs: Rows
    contexts: Rows
    spare: int
    """The offset of two rows for CBOW's mean, and after them a ring of such pairs for `Parts`."""
    window: int
    targets: np.ndarray
    """For each word of a run, `stride` offsets: its own context row, its negatives, padding."""
    stride: int
    target_counts: np.ndarray
    offsets: np.ndarray
    """Where the input row of each word of a run is."""
    chosen: np.ndarray
    """The offsets of a window's rows, or of a word's parts."""


@helper
def _offset(rows: Rows, row: int, width: int) -> int:
    return (rows.own if row < rows.hot else rows.shared) + row * width


@hot_kernel
def draw_targets(
    bench: Bench, words: np.ndarray, noise: np.ndarray, negatives: int, seed: int, sharers: int
) -> None:
    """Give each word its targets: itself, then those of its negatives that are not itself.

    Negatives beyond the first block are the same for `sharers` words in a row.
    """
    for i in range(len(words)):
        first = i * bench.stride
        bench.targets[np.uint64(first)] = _offset(bench.contexts, words[i], bench.width)
        end = first + 1
        for k in range(negatives):
            drawer = i if k < BLOCK - 1 else i - i % sharers
            negative = int(draw(noise, random_bits(seed, drawer * negatives + k)))
            if negative != words[i]:
                bench.targets[np.uint64(end)] = _offset(bench.contexts, negative, bench.width)
                end += 1
        bench.target_counts[i] = end - first


@hot_kernel
def learn_windows(
    bench: Bench,
    parts: Parts | None,
    is_cbow: bool,
    words: np.ndarray,
    lows: np.ndarray,
    highs: np.ndarray,
    first_rate: float,
    last_rate: float,
    wants_loss: bool,
) -> tuple[float, int]:
    """Train on every window; return the summed loss if it is wanted, and the predictions made."""
    size, width, window = len(words), bench.width, bench.window
    for i in range(size):
        if parts is None:
            bench.offsets[i] = _offset(bench.inputs, words[i], width)
        else:
            bench.offsets[i] = bench.spare + 2 * width * (1 + i % (2 * window + 1))
    loss, predictions = 0.0, 0
    slope = (last_rate - first_rate) / max(size, 1)
    for i in range(-window, size + window + 1):
        if parts is not None:
            _turn_ring(bench, parts, words, i - window - 1, i + window)
        elif i + window + LOOKAHEAD < size:
            _prefetch_row(bench.weights, bench.offsets[np.uint64(i + window + LOOKAHEAD)], width)
        if not 0 <= i < size:
            continue
        low, count = lows[i], highs[i] - lows[i] - 1
        for c in range(count):
            keep_rolled()
            bench.chosen[c] = bench.offsets[np.uint64(low + c + (low + c >= i))]
        rate = np.float32(first_rate + slope * i)
        if count and is_cbow:
            loss += _cbow(bench, i, count, rate, wants_loss)
            predictions += 1
        elif count:
            loss += _skip_gram(bench, i, count, rate, wants_loss)
            predictions += count
    return loss, predictions


@helper
def _skip_gram(bench: Bench, i: int, count: int, rate: np.float32, wants_loss: bool) -> float:
    """Each chosen row predicts word i. They share its negatives, and go two at a time.

    A pair is predicted before the last one is corrected, so the CPU never waits for a sigmoid.
    """
    weights, width, loss = bench.weights, bench.width, 0.0
    begin = i * bench.stride
    end = begin + bench.target_counts[i]
    for at in range(begin, end, BLOCK):
        _prefetch_block(bench, at + LOOKAHEAD * BLOCK)
        targets = read_targets(bench.targets, begin, at, end)
        upcoming = predict(weights, width, targets, *_pair(bench, 0, count))
        for c in range(0, count, 2):
            errors, other_errors = upcoming[0], upcoming[1] * splat(c + 1 < count)
            if c + 2 < count:
                upcoming = predict(weights, width, targets, *_pair(bench, c + 2, count))
            first, second = _pair(bench, c, count)
            steps, other_steps = errors * splat(rate), other_errors * splat(rate)
            correct(weights, width, targets, first, second, steps, other_steps)
            if wants_loss:
                loss += log_loss(errors) + log_loss(other_errors)
    return loss


@helper
def _pair(bench: Bench, c: int, count: int) -> tuple[int, int]:
    return bench.chosen[np.uint64(c)], bench.chosen[np.uint64(min(c + 1, count - 1))]


@helper
def _cbow(bench: Bench, i: int, count: int, rate: np.float32, wants_loss: bool) -> float:
    """The mean of the chosen rows predicts word i."""
    weights, width, mean, loss = bench.weights, bench.width, bench.spare, 0.0
    begin = i * bench.stride
    end = begin + bench.target_counts[i]
    _average(bench, count, mean)
    for at in range(begin, end, BLOCK):
        _prefetch_block(bench, at + LOOKAHEAD * BLOCK)
        targets = read_targets(bench.targets, begin, at, end)
        errors, unused = predict(weights, width, targets, mean, None)
        correct(weights, width, targets, mean, None, errors * splat(rate), unused)
        if wants_loss:
            loss += log_loss(errors)
    _hand_back(bench, count, mean)
    return loss


@helper
def _turn_ring(bench: Bench, parts: Parts, words: np.ndarray, leaving: int, entering: int) -> None:
    """A word is composed once as it enters the windows, and its parts changed once as it leaves."""
    if leaving >= 0:
        _hand_back(bench, _choose_parts(bench, parts, words[leaving]), bench.offsets[leaving])
    if entering + 1 < len(words):
        for k in range(_choose_parts(bench, parts, words[entering + 1])):
            _prefetch_row(bench.weights, bench.chosen[k], bench.width)
    if entering < len(words):
        _average(bench, _choose_parts(bench, parts, words[entering]), bench.offsets[entering])


@helper
def _prefetch_block(bench: Bench, at: int) -> None:
    for k in range(at, at + BLOCK):
        _prefetch_row(bench.weights, bench.targets[np.uint64(k)], bench.width)


@helper
def _prefetch_row(weights: np.ndarray, offset: int, width: int) -> None:
    for j in range(0, width, LINE):
        keep_rolled()
        prefetch(weights, offset + j)


@helper
def _choose_parts(bench: Bench, parts: Parts, word: int) -> int:
    first, count = parts.starts[word], parts.starts[word + 1] - parts.starts[word]
    for k in range(count):
        bench.chosen[k] = _offset(bench.inputs, parts.rows[np.uint64(first + k)], bench.width)
    return count


@helper
def _average(bench: Bench, count: int, mean: int) -> None:
    """Put the mean of the chosen rows at `mean`, and after it a copy to measure its change by."""
    weights, scale = bench.weights, splat(np.float32(1) / np.float32(count))
    for j in range(0, bench.width, LANES):
        total = splat(0.0)
        for c in range(count):
            keep_rolled()
            total = total + load(weights, bench.chosen[c] + j)
        store(weights, mean + j, total * scale)
        store(weights, mean + bench.width + j, total * scale)


@helper
def _hand_back(bench: Bench, count: int, mean: int) -> None:
    """Add the whole change of a mean to each of its rows, as word2vec and fastText do."""
    weights = bench.weights
    for j in range(0, bench.width, LANES):
        change = load(weights, mean + j) - load(weights, mean + bench.width + j)
        for c in range(count):
            keep_rolled()
            at = bench.chosen[c] + j
            store(weights, at, load(weights, at) + change)


@hot_kernel
def merge_rows(weights: np.ndarray, width: int, rows: Rows, shares: np.ndarray) -> None:
    """Add a share of the change in a thread's own rows to the shared ones, and copy those back.

    What the own rows were at the last merge is kept right after them.
    """
    size = rows.hot * width
    for row in range(rows.hot):
        for j in range(row * width, (row + 1) * width, LANES):
            own, before = rows.own + j, rows.own + size + j
            change = load(weights, own) - load(weights, before)
            merged = load(weights, rows.shared + j) + change * splat(shares[row])
            store(weights, rows.shared + j, merged)
            store(weights, own, merged)
            store(weights, before, merged)
