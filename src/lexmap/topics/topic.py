"""A topic, as a corpus, a model and a hierarchy all keep it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self


@dataclass(frozen=True)
class Topic:
    key: str
    """The title as the user spelled it."""
    aliases: tuple[str, ...] = ()
    group: str = ""
    columns: Mapping[str, str] = field(default_factory=dict)
    """Further columns of the user's table, which exports give back."""
    article: str = ""
    """The title of its own document, if it has one."""
    document: int = -1
    """That document's number in the corpus."""
    url: str = ""
    lead: str = ""
    """The opening sentence of its article. It may be the user's private text."""
    mentions: int = 0
    problem: str = ""
    """Why it has neither article nor mention, with close titles."""

    @property
    def is_found(self) -> bool:
        return self.document >= 0 or self.mentions > 0

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Self:
        return cls(**{**fields, "aliases": tuple(fields["aliases"])})

    def to_json(self) -> dict[str, Any]:
        return dict(vars(self))
