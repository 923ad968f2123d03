"""The options of `lexmap map`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from lexmap.options import Between, Options


@dataclass(frozen=True, kw_only=True)
class MapOptions(Options):
    projection: Literal["tsne", "pca"] = "tsne"
    """`tsne` starts from PCA and brings true neighbours together; `pca` keeps large distances."""
    limit: Annotated[int | None, Between(1)] = None
    """How many keys to show, commonest first. The default is 10,000, or all of `--keys`."""
    only: Literal["topics", "words"] | None = None
    """Show and list one kind of key. By default topics are shown where there are some."""
    keys: str | Path | Sequence[str] | None = None
    """A file of the keys to show: one a line, or a table with `key` and `group` columns."""
    vectors: Literal["combined", "input", "context"] | None = None
    """Which of the model's vectors to use."""
    title: str | None = None
    """The heading."""
    excerpts: bool = False
    """Also publish text from your own documents: opening sentences, links and where to read."""
    seed: Annotated[int, Between(0)] = 1
    """The same seed gives the same map."""


@dataclass(frozen=True, kw_only=True)
class DrawOptions(MapOptions):
    figure: Literal["scatter", "disk", "epochs", "loss"] | None = None
    """What a .png or .svg shows. The default is a model's scatter, or a hierarchy's disk."""
    epochs: str | Sequence[int] | None = None
    """Which of the hierarchy's snapshots to draw side by side, such as `15,100`."""
