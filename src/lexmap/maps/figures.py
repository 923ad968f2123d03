"""Figures for a report: the scatter, the disk, the disk at several epochs, and the loss curve."""

import dataclasses
import io
import math
import re
import warnings
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle
from matplotlib.ticker import MaxNLocator

from lexmap.errors import LexmapError
from lexmap.hierarchy.hierarchy import Hierarchy, Snapshot
from lexmap.maps.chart import Chart, make_chart
from lexmap.maps.disk import Disk, geodesics, rescaled
from lexmap.maps.document import GENERATOR
from lexmap.maps.fonts import families_for
from lexmap.maps.lettering import INK, Lettering, printable
from lexmap.maps.options import DrawOptions
from lexmap.maps.palette import LIGHT
from lexmap.maps.subject import Subject

_FAINT = "#646b7a"
_MARKERS = {"circle": "o", "diamond": "D", "triangle": "^", "square": "s"}
_CROWD = 400
_MOST_CANDIDATES = 600
_MOST_IN_LEGEND = 32
_PANELS_IN_A_ROW = 3
_METADATA = {"png": {"Software": GENERATOR}, "svg": {"Creator": GENERATOR, "Date": None}}
_STYLE: dict[Any, Any] = {
    "figure.dpi": 200,
    "text.parse_math": False,
    "text.color": INK,
    "svg.fonttype": "none",
    "svg.hashsalt": GENERATOR,
}


def render_figure(subject: Subject, options: DrawOptions, image_format: str) -> bytes:
    usual = "epochs" if options.epochs else "disk" if subject.model is None else "scatter"
    kind = options.figure or usual
    with matplotlib.rc_context(), warnings.catch_warnings():
        # `families_for` says once what this would say for every letter.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        figure = _loss(subject, options) if kind == "loss" else _map(subject, options, kind)
        image = io.BytesIO()
        metadata = _METADATA[image_format]
        figure.savefig(image, format=image_format, metadata=metadata, bbox_inches="tight")
    return image.getvalue()


def _map(subject: Subject, options: DrawOptions, kind: str) -> Figure:
    hierarchy = subject.hierarchy
    if (subject.model if kind == "scatter" else hierarchy) is None:
        needed = "a model" if kind == "scatter" else "a hierarchy"
        raise LexmapError(f"the {kind} figure needs {needed}; give one, or choose another --figure")
    snapshots = _snapshots(hierarchy, options.epochs) if hierarchy and kind == "epochs" else []
    # The scatter comes from the model alone, and the disks from the hierarchy alone.
    alone = Subject(subject.model, None) if kind == "scatter" else Subject(None, hierarchy)
    chart = make_chart(alone, options, axes=(2,))
    names = [group.name for group in chart.grouping.groups[:_MOST_IN_LEGEND]]
    texts = [chart.title, *names, *chart.keys[:_MOST_CANDIDATES]]
    matplotlib.rcParams["font.family"] = families_for(texts)

    if chart.disk is None:
        figure = Figure((10, 8))
        _scatter(figure.add_axes((0, 0, 1, 1)), chart)
    elif not snapshots:
        figure = Figure((9, 9))
        _disk(figure.add_axes((0, 0, 1, 1)), chart, chart.disk)
    else:
        figure = _epochs(chart, chart.disk, snapshots)
    _caption(figure, chart)
    return figure


def _snapshots(hierarchy: Hierarchy, epochs: str | None) -> list[Snapshot]:
    kept = {str(snapshot.epoch): snapshot for snapshot in hierarchy.snapshots}
    if not kept:
        raise LexmapError("this hierarchy has no snapshots; learn it with --snapshots 15,50,100")
    wanted = re.findall(r"[^\s,;]+", epochs or "") or list(kept)
    for epoch in wanted:
        if epoch not in kept:
            raise LexmapError(
                f"there is no snapshot of epoch {epoch}; choose from {','.join(kept)}"
            )
    return [kept[epoch] for epoch in wanted]


def _scatter(axes: Axes, chart: Chart) -> None:
    points = chart.layouts[0]
    reach = np.maximum(np.abs(points).max(axis=0), 0.2) * 1.06 + [0.08, 0]
    axes.set(xlim=(-reach[0], reach[0]), ylim=(-reach[1], reach[1]))
    lettering = Lettering(axes)
    for number, group in enumerate(chart.grouping.groups[:_MOST_IN_LEGEND]):
        members = points[chart.grouping.group_of == number]
        middle = np.median(members, axis=0)
        holds_together = np.median(np.linalg.norm(members - middle, axis=1)) < 0.3
        if len(points) > _CROWD and len(members) >= 5 and holds_together and group.caption:
            colour = 0.62 * np.array(to_rgb(group.mark.light)) + 0.38 * np.array(to_rgb(INK))
            lines = list(map(printable, group.caption))
            lettering.write(lines, middle, gap=0, margin=2, size=11, weight="bold", color=colour)
    _points(axes, lettering, chart, points)


def _disk(axes: Axes, chart: Chart, disk: Disk) -> None:
    axes.set(xlim=(-1.08, 1.08), ylim=(-1.08, 1.08), aspect="equal")
    for depth, radius in [*disk.rings.items(), (0, 1)]:
        edge = (INK, 0.1 if depth else 0.35)
        axes.add_patch(Circle((0, 0), radius, fc=(INK, 0.008), ec=edge, linewidth=0.6, zorder=0))
    lines = geodesics(disk.points[disk.edges[:, 0]], disk.points[disk.edges[:, 1]])
    alpha = min(0.25, 2.5 / math.sqrt(len(lines) + 1))
    axes.add_collection(
        LineCollection(list(lines), colors=INK, linewidths=0.4, alpha=alpha, zorder=1)
    )
    lettering = Lettering(axes)
    _points(axes, lettering, chart, disk.points)
    for depth, radius in disk.rings.items():
        for place in radius * np.array([[0, 1], [1, 0], [0, -1], [-1, 0]]):
            if lettering.write([f"depth {depth}"], place, gap=0, margin=1, size=6, color=_FAINT):
                break


def _epochs(chart: Chart, disk: Disk, snapshots: list[Snapshot]) -> Figure:
    columns = min(len(snapshots), _PANELS_IN_A_ROW)
    rows = math.ceil(len(snapshots) / columns)
    figure = Figure((4.5 * columns, 4.7 * rows))
    figure.subplots_adjust(0, 0, 1, 1 - 0.05 / rows, wspace=0, hspace=0.06)
    for number, snapshot in enumerate(snapshots, 1):
        axes = figure.add_subplot(rows, columns, number)
        axes.set_title(f"Epoch {snapshot.epoch}", size=11, pad=0)
        points = rescaled(snapshot.layout[disk.rows], disk.scale)
        _disk(axes, chart, dataclasses.replace(disk, points=points))
    return figure


def _points(axes: Axes, lettering: Lettering, chart: Chart, points: np.ndarray) -> None:
    """The dots, and as many names as fit."""
    axes.set_axis_off()
    side = axes.bbox.width * 72 / axes.figure.dpi
    radius = float(np.clip(0.11 * side / math.sqrt(len(points)), 0.4, 3.2))
    is_sparse = len(points) <= _CROWD
    # An SVG with a great many dots would be slow to open.
    alpha, is_raster = (1 if is_sparse else 0.7), len(points) > 20_000
    for number, group in enumerate(chart.grouping.groups):
        x, y = points[chart.grouping.group_of == number].T
        marker = _MARKERS[group.mark.shape]
        area = (radius * (1.7 if marker in "Ds" else 2)) ** 2
        dots = axes.scatter(x, y, area, group.mark.light, marker=marker, alpha=alpha)
        dots.set(linewidth=0, zorder=2, rasterized=is_raster)
    if is_sparse:
        lettering.reserve(points, radius - 0.5)
    size, margin = (7.5 if side > 400 else 6), (1 if is_sparse else 8)
    for key, point in zip(chart.keys[:_MOST_CANDIDATES], points, strict=False):
        lettering.write([printable(key)], point, gap=radius + 1, margin=margin, size=size)


def _caption(figure: Figure, chart: Chart) -> None:
    """The title above and the legend below, outside the figure, which grows to hold them."""
    inch = 1 / figure.get_figheight()
    figure.text(0.01, 1 + 0.3 * inch, printable(chart.title, 90), size=16, weight="bold")
    remark = "; basic ones lie in the middle" if chart.disk else ""
    figure.text(0.01, 1 + 0.08 * inch, chart.summary + remark, size=9, color=_FAINT)
    groups = chart.grouping.groups[:_MOST_IN_LEGEND]
    if len(groups) < 2:
        return
    names = [printable(group.name, 56) for group in groups]
    columns = max(1, int(figure.get_figwidth() / (0.5 + 0.062 * max(map(len, names)))))
    marks = [Line2D([], [], ls="", c=g.mark.light, marker=_MARKERS[g.mark.shape]) for g in groups]
    place: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "ncols": columns}
    figure.legend(marks, names, frameon=False, fontsize=8, handletextpad=0.2, **place)


def _loss(subject: Subject, options: DrawOptions) -> Figure:
    stages = {"Vectors": subject.model, "Hierarchy": subject.hierarchy}
    curves = {
        name: losses
        for name, stage in stages.items()
        if stage is not None and (losses := stage.details.get("losses"))
    }
    if not curves:
        raise LexmapError("this model has no record of its loss; choose another --figure")
    matplotlib.rcParams["font.family"] = families_for([options.title or ""])
    figure = Figure((5.5 * len(curves), 3.6), layout="constrained")
    figure.suptitle(printable(options.title or "", 90), weight="bold")
    for number, (name, losses) in enumerate(curves.items(), 1):
        axes = figure.add_subplot(1, len(curves), number, xlabel="Epoch", ylabel="Mean loss")
        marker = "o" if len(losses) <= 30 else ""
        axes.plot(range(1, len(losses) + 1), losses, color=LIGHT[0], marker=marker, markersize=4)
        axes.set_title(name, loc="left", weight="bold")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.grid(axis="y", alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
    return figure
