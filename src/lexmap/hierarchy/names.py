"""Finding a topic by a name that somebody typed."""

import unicodedata
from collections.abc import Sequence
from functools import cached_property

from lexmap.topics.topic import Topic

_SEPARATORS = str.maketrans("_-’", "  '")


class Names:
    """Tries the exact key, then keys and aliases whatever their case and separators."""

    def __init__(self, topics: Sequence[Topic]) -> None:
        self._topics = topics
        self._exact = {topic.key: row for row, topic in enumerate(topics)}

    def find(self, name: str) -> int | None:
        if name in self._exact:
            return self._exact[name]
        return self._loose.get(_fold(name))

    def advice(self, name: str) -> str:
        from rapidfuzz import process

        close = process.extract(_fold(name), list(self._loose), limit=3, score_cutoff=70)
        keys = dict.fromkeys(self._topics[self._loose[found]].key for found, _, _ in close)
        if keys:
            return f"did you mean {' or '.join(map(repr, keys))}?"
        return "list the topics with lexmap info --list-topics"

    @cached_property
    def _loose(self) -> dict[str, int]:
        rows = list(enumerate(self._topics))[::-1]
        aliases = {_fold(alias): row for row, topic in rows for alias in topic.aliases}
        return aliases | {_fold(topic.key): row for row, topic in rows}


def _fold(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().translate(_SEPARATORS).split())
