"""What a map is of: a model, a hierarchy or both."""

import os
from dataclasses import dataclass
from pathlib import Path

from lexmap.errors import LexmapError
from lexmap.files import StrPath
from lexmap.hierarchy.hierarchy import Hierarchy, load_hierarchy
from lexmap.model.loading import load_model
from lexmap.model.model import Model
from lexmap.storage.folder import stored_kind


@dataclass(frozen=True)
class Subject:
    model: Model | None
    hierarchy: Hierarchy | None


def open_subject(
    thing: StrPath | Model | Hierarchy, hierarchy: StrPath | Hierarchy | None, vectors: str | None
) -> Subject:
    """A `build` folder brings its own hierarchy, unless another is given."""
    kind = stored_kind(thing) if isinstance(thing, str | os.PathLike) else None
    if isinstance(thing, Model) or not (isinstance(thing, Hierarchy) or kind == "hierarchy"):
        model = load_model(thing, vectors)
        if hierarchy is None and kind == "build" and Path(str(thing), "hierarchy").exists():
            hierarchy = str(thing)
        return Subject(model, None if hierarchy is None else load_hierarchy(hierarchy))
    if hierarchy is not None:
        raise LexmapError("two hierarchies were given; give a model first, or omit --hierarchy")
    return Subject(None, load_hierarchy(thing))
