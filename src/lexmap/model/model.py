"""Keys and their vectors, whichever method made them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from lexmap.model.subwords import Subwords
from lexmap.text.analyser import Analyser
from lexmap.topics.topic import Topic


class Neighbour(NamedTuple):
    key: str
    score: float


@dataclass(frozen=True, kw_only=True, eq=False)
class Model:
    """Rows are the words, commonest first, and then the topics."""

    words: Sequence[str]
    counts: np.ndarray
    """Uses of each word, then mentions of each topic."""
    spaces: Mapping[str, np.ndarray]
    """A float32 row for each key, under those of `combined`, `input` and `context` that it has."""
    space: str
    """The one that queries use."""
    topics: Sequence[Topic] = ()
    """Those with a vector."""
    missing_topics: Sequence[Topic] = ()
    analyser: Analyser = field(default_factory=Analyser)
    subwords: Subwords | None = None
    recipe: Mapping[str, Any] = field(default_factory=dict)
    """What `save` stores it under."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """`options` as they were resolved, and `losses` by epoch, `themes` or `encoder` if any."""

    @property
    def vectors(self) -> np.ndarray:
        return self.spaces[self.space]

    @property
    def vocabulary(self) -> list[str]:
        return [*self.words, *(topic.key for topic in self.topics)]
