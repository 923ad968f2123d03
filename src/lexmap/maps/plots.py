"""The scatter and the disk, on Matplotlib's axes."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb
from matplotlib.patches import Circle

from lexmap.maps.chart import Chart
from lexmap.maps.disk import Disk, geodesics
from lexmap.maps.lettering import INK, Lettering, printable

FAINT = "#646b7a"
MARKERS = {"circle": "o", "diamond": "D", "triangle": "^", "square": "s"}
MOST_CANDIDATES = 600
"""How many keys are tried for a label."""

_FEW, _CROWD = 60, 400
_MOST_CAPTIONS = 32


def draw_scatter(axes: Axes, chart: Chart) -> None:
    points = chart.layouts[0]
    reach = np.maximum(np.abs(points).max(axis=0), 0.2) * 1.06 + [0.08, 0]
    axes.set(xlim=(-reach[0], reach[0]), ylim=(-reach[1], reach[1]))
    lettering = Lettering(axes)
    for number, group in enumerate(chart.grouping.groups[:_MOST_CAPTIONS]):
        members = points[chart.grouping.group_of == number]
        middle = np.median(members, axis=0)
        holds_together = np.median(np.linalg.norm(members - middle, axis=1)) < 0.3
        if len(points) > _CROWD and len(members) >= 5 and holds_together and group.caption:
            colour = 0.62 * np.array(to_rgb(group.mark.light)) + 0.38 * np.array(to_rgb(INK))
            lines = list(map(printable, group.caption))
            lettering.write(lines, middle, gap=0, margin=2, size=11, weight="bold", color=colour)
    _points(axes, lettering, chart, np.arange(len(points)), points)


def draw_disk(axes: Axes, chart: Chart, disk: Disk) -> None:
    axes.set(xlim=(-1.16, 1.16), ylim=(-1.04, 1.04), aspect="equal")
    for depth, radius in [*disk.rings.items(), (0, 1)]:
        edge = (INK, 0.1 if depth else 0.35)
        axes.add_patch(Circle((0, 0), radius, fc=(INK, 0.008), ec=edge, linewidth=0.6, zorder=0))
    lines = geodesics(disk.points[disk.edges[:, 0]], disk.points[disk.edges[:, 1]])
    groups, group_of = chart.grouping.groups, chart.grouping.group_of
    colours = [groups[number].mark.light for number in group_of[disk.ids[disk.edges[:, 0]]]]
    alpha = min(0.5, 6 / math.sqrt(len(lines) + 1))
    axes.add_collection(
        LineCollection(list(lines), colors=colours, linewidths=0.4, alpha=alpha, zorder=1)
    )
    lettering = Lettering(axes)
    _points(axes, lettering, chart, disk.ids, disk.points)
    for depth, radius in disk.rings.items():
        for place in radius * np.array([[0, 1], [1, 0], [0, -1], [-1, 0]]):
            if lettering.write([f"depth {depth}"], place, gap=0, margin=1, size=6, color=FAINT):
                break


def _points(
    axes: Axes, lettering: Lettering, chart: Chart, ids: np.ndarray, points: np.ndarray
) -> None:
    """The dots of some of the chart's keys, and as many names as fit."""
    axes.set_axis_off()
    side = axes.bbox.width * 72 / axes.figure.dpi
    radius = float(np.clip(0.11 * side / math.sqrt(len(points)), 0.4, 3.2))
    is_sparse = len(points) <= _CROWD
    # An SVG with a great many dots would be slow to open.
    alpha, is_raster = (1 if is_sparse else 0.7), len(points) > 20_000
    marks = np.array([group.mark for group in chart.grouping.groups])[chart.grouping.group_of[ids]]
    colours, _, shapes = marks.T
    for shape, marker in MARKERS.items():
        x, y = points[shapes == shape].T
        area = (radius * (1.7 if marker in "Ds" else 2)) ** 2
        dots = axes.scatter(x, y, area, colours[shapes == shape], marker=marker, alpha=alpha)
        dots.set(linewidth=0, zorder=2, rasterized=is_raster)
    if is_sparse:
        lettering.reserve(points, radius - 0.5)
    size = 6 if side < 400 else 7.5 if len(points) > _FEW else 10
    margin = 1 if is_sparse else 8
    for number, point in zip(ids[:MOST_CANDIDATES], points, strict=False):
        lettering.write(
            [printable(chart.keys[number])], point, gap=radius + 1, margin=margin, size=size
        )
