"""A colour and a shape for each group.

No more than about eight colours stay apart for colour-blind readers, so further groups repeat
them in another shape.
"""

from typing import NamedTuple

import numpy as np

LIGHT = ("#1d5cbb", "#eaa71f", "#0a996a", "#c27bb9", "#69c5fa", "#df5a13", "#542381", "#735109")
DARK = ("#6293f5", "#edaa25", "#4bd19d", "#c977aa", "#a9e0fa", "#ed6023", "#8954c8", "#f3ed71")
SHAPES = ("circle", "diamond", "triangle", "square")


class Mark(NamedTuple):
    light: str
    dark: str
    shape: str


UNGROUPED = Mark("#a3a7b0", "#6d7485", "circle")


def marks_for(centres: np.ndarray) -> list[Mark]:
    """A mark for the group at each place. A colour is repeated as far away as it can be."""
    colours: list[int] = []
    for number, centre in enumerate(centres):
        # Later groups are too many to tell apart anyway.
        if not len(LIGHT) <= number < len(LIGHT) * len(SHAPES):
            colours.append(number % len(LIGHT))
            continue
        gaps = np.full(len(LIGHT), np.inf)
        np.minimum.at(gaps, colours, np.linalg.norm(centres[:number] - centre, axis=1))
        gaps[colours[number - number % len(LIGHT) :]] = -1
        colours.append(int(gaps.argmax()))
    shapes = (SHAPES[number // len(LIGHT) % len(SHAPES)] for number in range(len(colours)))
    return [Mark(LIGHT[c], DARK[c], shape) for c, shape in zip(colours, shapes, strict=True)]
