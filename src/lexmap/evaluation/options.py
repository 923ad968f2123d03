"""The options of `lexmap eval` and `lexmap rate`."""

from dataclasses import dataclass
from typing import Annotated, Literal

from lexmap.options import Between, Options


@dataclass(frozen=True, kw_only=True)
class ScoreOptions(Options):
    only: Literal["topics", "words"] | None = None
    """Read every key as a topic, or as a word. Clusters are of words unless this says topics."""
    limit: Annotated[int | None, Between(3)] = None
    """How many of the commonest keys take part: 300,000 in analogies and 1,000 in clusters."""
    edges: Literal["child-parent", "parent-child"] | None = None
    """The order of the columns in a file of prerequisites that has no header."""


@dataclass(frozen=True, kw_only=True)
class RateOptions(Options):
    limit: Annotated[int, Between(1, 100_000)] = 100
    """How many pairs to grade."""
    only: Literal["topics", "words"] | None = None
    """Pairs of topics or of words. The default is topics, if the model has enough of them."""
    seed: Annotated[int, Between(0)] = 1
    """Another seed gives other pairs."""
