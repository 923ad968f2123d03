"""What the page and the figures both draw: keys, their places and their groups."""

from dataclasses import dataclass

import numpy as np

from lexmap.maps.disk import Disk, disk_of
from lexmap.maps.groups import Grouping, clusters, given_groups
from lexmap.maps.layout import lay_out
from lexmap.maps.options import MapOptions
from lexmap.maps.selection import Selection, select
from lexmap.maps.subject import Subject
from lexmap.model.nearest import unit
from lexmap.topics.topic import Topic


@dataclass(frozen=True)
class Chart:
    title: str
    selection: Selection
    keys: list[str]
    """Those with a vector, commonest first, and then those that only the disk has."""
    topics: dict[str, Topic]
    vectors: np.ndarray
    """At length one."""
    layouts: list[np.ndarray]
    disk: Disk | None
    grouping: Grouping

    @property
    def summary(self) -> str:
        """Such as `100 of 101 words`."""
        shown = len(self.selection.rows) or len(self.selection.topics)
        return f"{shown:,} of {self.selection.total:,} {self.selection.noun}"


def make_chart(subject: Subject, options: MapOptions, axes: tuple[int, ...] = (2, 3)) -> Chart:
    model, hierarchy = subject.model, subject.hierarchy
    selection = select(subject, options)
    keys: list[str] = []
    topics: dict[str, Topic] = {}
    vectors, layouts, disk = np.empty((0, 0), np.float32), [], None
    if model is not None:
        keys = model.names(selection.rows.tolist())
        vectors = unit(model.vectors[selection.rows])
        layouts = lay_out(vectors, options.projection, options.seed, axes)
        topics = {topic.key: topic for topic in model.topics}
    if hierarchy is not None and len(selection.topics):
        keys = list(dict.fromkeys(keys + [hierarchy.topics[row] for row in selection.topics]))
        topics = {topic.key: topic for topic in hierarchy.entries} | topics
        disk = disk_of(hierarchy, selection.topics, keys)
    topics = {key: topics[key] for key in keys if key in topics}

    names = [
        selection.groups.get(key) or (key in topics and topics[key].group) or "" for key in keys
    ]
    if any(names):
        grouping = given_groups(names)
    elif disk is not None and model is None:
        grouping = clusters(keys, disk.directions, unit(disk.points), options.seed)
    else:
        grouping = clusters(keys, vectors, layouts[0], options.seed)
    usual_title = {"words": "Word map", "topics": "Topic map"}.get(selection.noun, "Map")
    title = options.title or ("Learning order" if model is None else usual_title)
    return Chart(title, selection, keys, topics, vectors, layouts, disk, grouping)
