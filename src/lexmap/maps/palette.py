"""A colour and a shape for each group.

No more than about eight colours stay apart for colour-blind readers, so further groups repeat
them in another shape.
"""

from typing import NamedTuple

LIGHT = ("#2f6fd0", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#c8450f", "#5b2a86", "#7a7a2a")
DARK = ("#5b8ff0", "#f2b02e", "#2fbf91", "#e58fbd", "#8fd8ff", "#f0683a", "#a070e0", "#efe66a")
SHAPES = ("circle", "diamond", "triangle", "square")


class Mark(NamedTuple):
    light: str
    dark: str
    shape: str


UNGROUPED = Mark("#a3a7b0", "#6d7485", "circle")


def mark(number: int) -> Mark:
    round_, colour = divmod(number, len(LIGHT))
    return Mark(LIGHT[colour], DARK[colour], SHAPES[round_ % len(SHAPES)])
