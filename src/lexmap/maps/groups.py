"""What the colours stand for: the user's groups, or clusters named by their central members."""

import textwrap
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lexmap.maps.palette import UNGROUPED, Mark, mark
from lexmap.model.nearest import unit

_MOST_CLUSTERS = 16
_ROUNDS = 25
_SAMPLE = 10_000


class Group(NamedTuple):
    name: str
    caption: list[str]
    """The lines that are written over its part of the map."""
    size: int
    mark: Mark


@dataclass(frozen=True)
class Grouping:
    title: str
    groups: list[Group]
    """Largest first."""
    group_of: np.ndarray


def given_groups(names: Sequence[str]) -> Grouping:
    """A group for each name. The keys with none come last, in grey."""
    sizes = Counter(names)
    ungrouped = sizes.pop("", 0)
    numbers = {name: number for number, (name, _) in enumerate(sizes.most_common())}
    groups = [Group(name, _wrapped(name), sizes[name], mark(n)) for name, n in numbers.items()]
    if ungrouped:
        groups.append(Group("No group", [], ungrouped, UNGROUPED if groups else mark(0)))
    return Grouping("Groups", groups, np.array([numbers.get(name, len(numbers)) for name in names]))


def clusters(keys: Sequence[str], vectors: np.ndarray, plane: np.ndarray, seed: int) -> Grouping:
    """Clusters of the first keys, which have these vectors and places. Any others get none.

    Places count beside vectors, so that a colour covers one region of the map.
    """
    count = int(np.clip(np.sqrt(len(vectors)) / 1.8, 1, _MOST_CLUSTERS if len(keys) > 600 else 8))
    features = np.hstack([_standardised(vectors), 0.8 * _standardised(plane)])
    labels = _k_means(features, count, np.random.default_rng(seed))
    group_of = np.zeros(len(keys), np.int64)
    groups: list[Group] = []
    for label, size in Counter(labels.tolist()).most_common():
        members = np.flatnonzero(labels == label)
        names = [keys[member] for member in members[_central(vectors[members])]]
        group_of[members] = len(groups)
        groups.append(Group(", ".join(names), names[:2], size, mark(len(groups))))
    if rest := len(keys) - len(vectors):
        group_of[len(vectors) :] = len(groups)
        groups.append(Group("No cluster", [], rest, UNGROUPED))
    return Grouping("Clusters", groups, group_of)


def _central(vectors: np.ndarray) -> np.ndarray:
    """Three members that are near the mean, and common enough to be recognised."""
    common = vectors[: max(6, min(len(vectors) // 5, 150))]
    closeness = common @ unit(vectors.mean(axis=0, keepdims=True))[0]
    chosen = []
    for _ in range(min(3, len(common))):
        chosen.append(closeness.argmax())
        # A near twin, such as a plural, would say nothing new.
        closeness -= np.maximum(common @ common[chosen[-1]] - 0.6, 0)
        closeness[chosen[-1]] = -np.inf
    return np.array(chosen)


def _standardised(points: np.ndarray) -> np.ndarray:
    centred = points - points.mean(axis=0)
    return np.asarray(centred / (np.sqrt(np.vecdot(centred, centred).mean()) or 1))


def _k_means(points: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """Lloyd's method. Importing scikit-learn's would take longer than the rest of a map."""

    def labels_of(members: np.ndarray) -> np.ndarray:
        return np.asarray((members @ centres.T - np.vecdot(centres, centres) / 2).argmax(axis=1))

    sample = points[random.permutation(len(points))[:_SAMPLE]]
    centres = sample[:count].copy()
    for _ in range(_ROUNDS):
        belongs = np.eye(count, dtype=np.float32)[labels_of(sample)]
        sizes = belongs.sum(axis=0)[:, None]
        centres = np.where(sizes > 0, belongs.T @ sample / np.maximum(sizes, 1), centres)
    return labels_of(points)


def _wrapped(name: str) -> list[str]:
    return textwrap.wrap(name, 16, break_long_words=False)[:3]
