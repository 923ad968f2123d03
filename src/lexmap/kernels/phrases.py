"""Finding many phrases at once with a trie."""

import numpy as np

from lexmap.kernels.jit import helper, hot_kernel

STRETCH = 4096
"""How many tokens are sifted for the beginnings of phrases at a time."""


@hot_kernel
def find_phrases(
    tokens: np.ndarray,
    sentences: np.ndarray,
    symbol_of: np.ndarray,
    can_begin: np.ndarray,
    trie: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    beginnings: np.ndarray,
    starts: np.ndarray,
    lengths: np.ndarray,
    phrases: np.ndarray,
) -> int:
    """Write the longest phrase at each place, from the left, and return how many there are."""
    roots, phrase_of, edges, children = trie
    found, sentence, taken = 0, 0, sentences[0]
    for first in range(sentences[0], sentences[-1], STRETCH):
        count = 0
        for position in range(first, min(first + STRETCH, sentences[-1])):
            # Always written and seldom kept: a branch here would be mispredicted.
            beginnings[count] = position
            count += can_begin[np.uint32(tokens[np.uint64(position)])]
        for start in beginnings[:count]:
            if start < taken:
                continue
            while sentences[sentence] <= start:
                sentence += 1
            node, position, phrase = roots[symbol_of[tokens[start]]], start + 1, -1
            while node:
                if phrase_of[node] >= 0:
                    taken, phrase = position, phrase_of[node]
                if position == sentences[sentence]:
                    break
                node = children[_slot(edges, (np.int64(node) << 32) + symbol_of[tokens[position]])]
                position += 1
            if phrase >= 0:
                starts[found], lengths[found], phrases[found] = start, taken - start, phrase
                found += 1
    return found


@hot_kernel
def add_phrases(
    symbols: np.ndarray,
    offsets: np.ndarray,
    trie: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
) -> None:
    """Fill an empty trie, whose `edges` are a hash table with a power of two of slots."""
    roots, phrase_of, edges, children = trie
    nodes = 0
    for phrase in range(len(offsets) - 1):
        first = symbols[offsets[phrase]]
        if not roots[first]:
            nodes += 1
            roots[first] = nodes
        node = roots[first]
        for symbol in symbols[offsets[phrase] + 1 : offsets[phrase + 1]]:
            edge = (np.int64(node) << 32) + symbol
            slot = _slot(edges, edge)
            if not edges[slot]:
                nodes += 1
                edges[slot], children[slot] = edge, nodes
            node = children[slot]
        phrase_of[node] = phrase


@helper
def _slot(edges: np.ndarray, edge: np.int64) -> np.int64:
    """Where an edge is, or the empty slot where it would be."""
    mask = len(edges) - 1
    slot = ((edge ^ (edge >> 29)) * 0x2545F4914F6CDD1D >> 32) & mask
    while edges[slot] and edges[slot] != edge:
        slot = (slot + 1) & mask
    return slot
