"""Word and topic vectors, a map, and the order in which to learn the topics."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lexmap.corpus.build import build_corpus as build_corpus
    from lexmap.corpus.corpus import Corpus as Corpus
    from lexmap.corpus.proposals import propose_topics as propose_topics
    from lexmap.errors import LexmapError as LexmapError
    from lexmap.errors import UnknownKeyError as UnknownKeyError
    from lexmap.evaluation.evaluate import evaluate as evaluate
    from lexmap.evaluation.rating import rate as rate
    from lexmap.hierarchy.hierarchy import Hierarchy as Hierarchy
    from lexmap.hierarchy.learn import learn_hierarchy as learn_hierarchy
    from lexmap.maps.draw import draw_map as draw_map
    from lexmap.maps.server import serve as serve
    from lexmap.model.matrix import write_matrix as write_matrix
    from lexmap.model.model import Model as Model
    from lexmap.model.model import Neighbour as Neighbour
    from lexmap.pipeline.build import build as build
    from lexmap.pipeline.demo import demo as demo
    from lexmap.pipeline.export import export as export
    from lexmap.pipeline.info import info as info
    from lexmap.pipeline.info import list_topics as list_topics
    from lexmap.pipeline.load import load as load
    from lexmap.pipeline.tune import tune as tune
    from lexmap.sources.download import download as download
    from lexmap.training.train import train as train

# Each name is imported on first use, so that a query never waits for Numba or scikit-learn.
_HOMES = {
    "Corpus": "corpus.corpus",
    "Hierarchy": "hierarchy.hierarchy",
    "LexmapError": "errors",
    "Model": "model.model",
    "Neighbour": "model.model",
    "UnknownKeyError": "errors",
    "build": "pipeline.build",
    "build_corpus": "corpus.build",
    "demo": "pipeline.demo",
    "download": "sources.download",
    "draw_map": "maps.draw",
    "evaluate": "evaluation.evaluate",
    "export": "pipeline.export",
    "info": "pipeline.info",
    "learn_hierarchy": "hierarchy.learn",
    "list_topics": "pipeline.info",
    "load": "pipeline.load",
    "propose_topics": "corpus.proposals",
    "rate": "evaluation.rating",
    "serve": "maps.server",
    "train": "training.train",
    "tune": "pipeline.tune",
    "write_matrix": "model.matrix",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return importlib.import_module("importlib.metadata").version(__name__)
    if name not in _HOMES:
        raise AttributeError(f"module 'lexmap' has no attribute {name!r}")
    return getattr(importlib.import_module(f"lexmap.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)
