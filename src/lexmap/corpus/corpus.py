"""A stored corpus: text that was read once."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from lexmap.corpus.lexicon import Lexicon, analyse
from lexmap.storage.folder import Folder
from lexmap.storage.store import digest
from lexmap.text.analyser import Analyser
from lexmap.topics.topic import Topic


class Mentions(NamedTuple):
    """Spans of tokens that name a topic, in the order of the text."""

    start: np.ndarray
    length: np.ndarray
    topic: np.ndarray
    """The index in `Corpus.topics`."""


class Corpus:
    """Every array is memory-mapped and read-only, and every offset counts tokens."""

    def __init__(self, folder: Folder, analyser: Analyser | None = None) -> None:
        self.folder = folder
        self.analyser = analyser or Analyser.from_json(folder.json("analyser.json"))

    @property
    def identity(self) -> str:
        """Stands for this corpus in the recipe of what is made from it."""
        return digest([self.folder.recipe, self.analyser.to_json()])

    @cached_property
    def tokens(self) -> np.ndarray:
        """int32 ids of the surface forms, unfiltered."""
        return self.folder.array("tokens.npy")

    @cached_property
    def sentence_offsets(self) -> np.ndarray:
        """int64: where each sentence starts, and then the number of tokens."""
        return self.folder.array("sentences.npy")

    @cached_property
    def document_offsets(self) -> np.ndarray:
        """int64: where each document starts, and then the number of tokens."""
        return self.folder.array("documents.npy")

    @cached_property
    def surfaces(self) -> pa.Table:
        """The `form` and `count` of each surface id."""
        return self.folder.table("surfaces.arrow")

    @cached_property
    def lexicon(self) -> Lexicon:
        """All the words that the analyser keeps."""
        forms, counts = self.surfaces["form"], self.surfaces["count"]
        return analyse(forms.to_pylist(), counts.to_numpy(), self.analyser)

    @cached_property
    def documents(self) -> pa.Table:
        """The `title`, `source`, `url` and `lead_terms` of each document."""
        return self.folder.table("documents.arrow")

    def spans(self, kind: str) -> pa.Table:
        """The `start`, `length` and `label` of the `pages`, `headings` or `links`, in order."""
        return self.folder.table(f"{kind}.arrow")

    @cached_property
    def topics(self) -> list[Topic]:
        """All that were asked for, whether found or not."""
        stored = self.folder.json("topics.json") if self.folder.has("topics.json") else []
        return [Topic.from_json(fields) for fields in stored]

    @cached_property
    def mentions(self) -> Mentions:
        if not self.topics:
            return Mentions(np.empty(0, np.int64), np.empty(0, np.int32), np.empty(0, np.int32))
        return Mentions(*(self.folder.array(f"mention-{name}.npy") for name in Mentions._fields))
