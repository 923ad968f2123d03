"""Finding many phrases at once with a trie."""

import numpy as np

from lexmap.kernels.jit import hot_kernel


@hot_kernel
def find_phrases(
    tokens: np.ndarray,
    sentences: np.ndarray,
    symbol_of: np.ndarray,
    first_nodes: np.ndarray,
    edge_offsets: np.ndarray,
    edge_symbols: np.ndarray,
    edge_nodes: np.ndarray,
    phrase_of: np.ndarray,
    starts: np.ndarray,
    lengths: np.ndarray,
    phrases: np.ndarray,
) -> int:
    """Write the longest phrase at each place, from the left, and return how many there are.

    `first_nodes` gives the node that a surface id begins, or 0. A node's edges are sorted.
    """
    found = 0
    for sentence in range(len(sentences) - 1):
        start, end = sentences[sentence], sentences[sentence + 1]
        while start < end:
            node = first_nodes[tokens[start]]
            position = start + 1
            stop, phrase = position, -1
            while node:
                if phrase_of[node] >= 0:
                    stop, phrase = position, phrase_of[node]
                low, last = edge_offsets[node], edge_offsets[node + 1]
                if low == last or position == end:
                    break
                symbol, high = symbol_of[tokens[position]], last
                while low < high:
                    middle = (low + high) // 2
                    if edge_symbols[middle] < symbol:
                        low = middle + 1
                    else:
                        high = middle
                if low == last or edge_symbols[low] != symbol:
                    break
                node = edge_nodes[low]
                position += 1
            if phrase >= 0:
                starts[found], lengths[found], phrases[found] = start, stop - start, phrase
                found += 1
            start = stop
    return found
