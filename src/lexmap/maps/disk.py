"""A hierarchy as it is drawn on the Poincaré disk."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lexmap.hierarchy import ball
from lexmap.hierarchy.hierarchy import Hierarchy
from lexmap.model.nearest import unit

# Anything deeper would lie within a few pixels of the rim.
_DEEPEST_DRAWN = 4.0


@dataclass(frozen=True)
class Disk:
    """Arrays have a row for each topic on the disk."""

    rows: np.ndarray
    """In the hierarchy."""
    ids: np.ndarray
    """Among the chart's keys."""
    points: np.ndarray
    directions: np.ndarray
    """From the centre of the ball, in all its dimensions."""
    edges: np.ndarray
    """Each topic and its main prerequisite, as a pair of places in these arrays."""
    scale: float
    """What depths were multiplied by, so that a deep taxonomy fits."""
    deepest: float
    summary: str
    """Such as `100 of 101 topics`."""

    @property
    def rings(self) -> dict[int, float]:
        """The radius of a few round depths."""
        step = math.ceil(self.deepest / 4.5) or 1
        depths = range(step, int(self.deepest) + 1, step)
        return {depth: math.tanh(self.scale * depth / 2) for depth in depths}


def disk_of(hierarchy: Hierarchy, rows: np.ndarray, keys: Sequence[str]) -> Disk:
    ids = {key: number for number, key in enumerate(keys)}
    deepest = float(hierarchy.depths[rows].max())
    scale = _DEEPEST_DRAWN / max(deepest, _DEEPEST_DRAWN)
    return Disk(
        rows,
        np.array([ids[hierarchy.topics[row]] for row in rows.tolist()]),
        rescaled(hierarchy.layout[rows], scale),
        unit(hierarchy.vectors[rows].astype(np.float32)),
        _main_edges(hierarchy, rows),
        scale,
        deepest,
        f"{len(rows):,} of {len(hierarchy):,} topics",
    )


def rescaled(layout: np.ndarray, scale: float) -> np.ndarray:
    return np.asarray(unit(layout) * np.tanh(scale * ball.depths_of(layout) / 2)[:, None])


def geodesics(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Points along the shortest way from each start to its end."""
    start, end = ((points @ [1, 1j])[:, None] for points in (starts, ends))
    # Seen from the start the way is straight, and a Möbius map carries it back.
    straight = (end - start) / (1 - start.conj() * end) * np.sin(np.linspace(0, np.pi / 2, 16))
    curved = (straight + start) / (1 + start.conj() * straight)
    return np.stack([curved.real, curved.imag], axis=-1)


def _main_edges(hierarchy: Hierarchy, rows: np.ndarray) -> np.ndarray:
    """The surest link that each topic's path follows. Of equals, it is the last to be studied."""
    places = np.full(len(hierarchy), -1)
    places[rows] = np.arange(len(rows))
    edges = []
    for place, row in enumerate(rows.tolist()):
        links = hierarchy.chosen(row)
        if len(links := links[places[links["prerequisite"]] >= 0]):
            surest = links["prerequisite"][links["confidence"] == links["confidence"].max()]
            edges.append((place, places[surest[hierarchy.order[surest].argmax()]]))
    return np.array(edges, np.int64).reshape(-1, 2)
