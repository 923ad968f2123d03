"""Opening any stored thing."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from lexmap.errors import LexmapError
from lexmap.files import StrPath
from lexmap.storage.folder import open_folder

if TYPE_CHECKING:
    from lexmap.corpus.corpus import Corpus
    from lexmap.hierarchy.hierarchy import Hierarchy
    from lexmap.model.model import Model

Thing: TypeAlias = "Corpus | Model | Hierarchy"

KINDS = ("model", "hierarchy", "corpus")


def load(path: StrPath, *kinds: str) -> Any:
    """A stored corpus, model or hierarchy, or another tool's vector file.

    A `build` folder gives its model, or its part of the given kind, such as `"hierarchy"`.
    """
    kinds = kinds or KINDS
    folder = None if Path(path).is_file() and "model" in kinds else open_folder(path, *kinds)
    if folder is None or folder.kind == "model":
        from lexmap.model.loading import load_model

        return load_model(path)
    if folder.kind == "hierarchy":
        from lexmap.hierarchy.hierarchy import load_hierarchy

        return load_hierarchy(folder.path)
    from lexmap.corpus.corpus import Corpus

    return Corpus(folder)


def opened(thing: "StrPath | Thing", *kinds: str) -> Any:
    """The thing, or what its path holds."""
    if isinstance(thing, str | os.PathLike):
        return load(thing, *kinds)
    if (found := type(thing).__name__.lower()) not in (kinds := kinds or KINDS):
        raise LexmapError(f"this is a {found}; give a {' or '.join(kinds)}, or its path")
    return thing
