"""Opening a model: one of ours, memory-mapped, or another tool's file."""

import os
from pathlib import Path

from lexmap.errors import LexmapError
from lexmap.files import StrPath
from lexmap.model.model import Model
from lexmap.model.stored import read_fields
from lexmap.storage.folder import Folder, open_folder


def load_model(source: StrPath | Model, vectors: str | None = None) -> Model:
    """A model folder, a `build` folder or a vector file, with queries on the given vectors."""
    if isinstance(source, Model):
        return source.using(vectors)
    if not isinstance(source, str | os.PathLike):
        raise LexmapError(f"expected a model or its path, not a {type(source).__name__}")
    if Path(source).is_file():
        from lexmap.model.formats.detect import read_vector_file

        return read_vector_file(Path(source)).using(vectors)
    return open_model(open_folder(source, "model")).using(vectors)


def open_model(folder: Folder) -> Model:
    """The model that `Model.write` stored."""
    try:
        model = Model(**read_fields(folder))
        rows = {len(model.counts), *map(len, model.spaces.values())}
        shapes = {space.shape for space in model.spaces.values()}
        if rows != {len(model)} or shapes != {(len(model), model.dim)}:
            raise folder.damaged("its keys and vectors differ in number")
    except (KeyError, TypeError, IndexError) as error:
        raise folder.damaged("its files do not fit together") from error
    return model
