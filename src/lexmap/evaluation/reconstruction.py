"""Ranking by distance alone, without measuring every pair of a large hierarchy."""

from collections.abc import Iterator, Mapping

import numpy as np

from lexmap import progress
from lexmap.hierarchy.hierarchy import Hierarchy

_TOPICS_AT_ONCE = 128
_ROUNDING_MARGIN = 1.001


def rank_by_distance(
    hierarchy: Hierarchy, needs: Mapping[int, list[int]]
) -> Iterator[tuple[int, np.ndarray]]:
    """Each topic, and the other topics from the nearest to the last that it needs.

    From x, the distance of y rises with |x - y|² / (1 - |y|²). Topics that are neighbours in the
    layout are ranked together, against only the points that come near enough to their box.
    """
    points = hierarchy.vectors
    room = 1 - _squares(points)
    topics = np.array(list(needs))
    topics = topics[np.argsort(np.arctan2(*hierarchy.layout[topics].T))]
    with progress.track("ranking", len(topics), "topics") as task:
        for block in np.array_split(topics, len(topics) // _TOPICS_AT_ONCE + 1):
            askers = np.repeat(block, [len(needs[topic]) for topic in block])
            wanted = np.concatenate([needs[topic] for topic in block])
            reach = np.max(_squares(points[askers] - points[wanted]) / room[wanted])
            to_box = points - points.clip(points[block].min(axis=0), points[block].max(axis=0))
            near = np.flatnonzero(_squares(to_box) <= _ROUNDING_MARGIN * reach * room)
            farness = _farness(points[block], points[near], room[near])
            farness[np.arange(len(block)), near.searchsorted(block)] = np.inf
            for topic, row in zip(block.tolist(), farness, strict=True):
                ahead = np.flatnonzero(row <= row[near.searchsorted(needs[topic])].max())
                yield topic, near[ahead[row[ahead].argsort()]]
            task.advance(len(block))


def _farness(ours: np.ndarray, theirs: np.ndarray, room: np.ndarray) -> np.ndarray:
    """|x - y|² / room for all pairs, as one matrix product of |x|² - 2 x·y + |y|²."""
    # Measuring from the middle keeps the digits that tell near points apart.
    middle = ours.mean(axis=0)
    ours, theirs = ours - middle, theirs - middle
    left = np.column_stack([_squares(ours), -2 * ours, np.ones(len(ours))])
    right = np.vstack([np.ones(len(theirs)), theirs.T, _squares(theirs)])
    return left @ (right / room)


def _squares(points: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", points, points)
