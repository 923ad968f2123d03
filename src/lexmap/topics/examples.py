"""The documents that are known to be about a topic: its own, and those that link to it."""

from collections.abc import Iterable

import numpy as np

from lexmap.kernels.likeness import list_bags, measure_cosines
from lexmap.topics.text import Text

_DOCUMENT_TOKENS = 8000
_LINKING_EXAMPLES, _OWN_WEIGHT = 20, 3
_PROFILE_WORDS = 300
_GRAMMAR_WORDS = 200
_LEAST_TOKENS = 50_000


class Examples:
    def __init__(
        self,
        text: Text,
        topics: np.ndarray,
        own_documents: np.ndarray,
        links: Iterable[tuple[np.ndarray, np.ndarray]],
    ) -> None:
        """Of some topics only. `links` gives the documents and topics of links, in batches."""
        self._text = text
        self.link_counts = np.zeros(len(own_documents), np.int64)
        """How many documents link to each topic."""
        self._profile_of = np.full(len(own_documents), -1)
        # In a short text, chance passes for likeness and for popularity.
        if len(topics) and len(text.tokens) >= _LEAST_TOKENS:
            own = topics[own_documents[topics] >= 0]
            pairs = [(own << 32) + own_documents[own], *self._first_links(topics, links)]
            examples = np.unique(np.concatenate(pairs))
            self._make_profiles(examples >> 32, examples & 0xFFFFFFFF, own_documents)

    def likeness(self, documents: np.ndarray, topics: np.ndarray) -> np.ndarray:
        """From 0 to 1, how much each document reads like its topic's examples."""
        likeness = np.zeros(len(documents))
        known = np.flatnonzero(self._profile_of[topics] >= 0)
        if len(known):
            spans = self._spans(documents[known], self._profile_of[topics[known]])
            room = np.zeros_like(self._weights), np.empty(_DOCUMENT_TOKENS + 1, np.int32)
            cosines = np.empty(len(known))
            measure_cosines(
                self._text.tokens, spans, self._weights, *room, *self._profiles, cosines
            )
            likeness[known] = cosines
        return likeness

    def _first_links(
        self, topics: np.ndarray, links: Iterable[tuple[np.ndarray, np.ndarray]]
    ) -> Iterable[np.ndarray]:
        for documents, linked in links:
            pairs = np.unique(
                ((linked.astype(np.int64) << 32) + documents)[np.isin(linked, topics)]
            )
            linked = pairs >> 32
            places = self.link_counts[linked] + np.arange(len(pairs)) - linked.searchsorted(linked)
            yield pairs[places < _LINKING_EXAMPLES]
            self.link_counts += np.bincount(linked, minlength=len(self.link_counts))

    def _make_profiles(self, topics: np.ndarray, documents: np.ndarray, own: np.ndarray) -> None:
        """The heaviest words of the sum of each topic's examples, at unit length."""
        counts = self._text.surfaces["count"].to_numpy()
        rank = -min(len(counts), _GRAMMAR_WORDS)
        ceiling = np.partition(counts, rank)[rank]
        is_telling = (counts > 1) & (counts < ceiling)
        self._weights = (np.log1p(ceiling / counts.clip(1)) * is_telling).astype(np.float32)
        profiled, firsts = np.unique(topics, return_index=True)
        self._profile_of[profiled] = np.arange(len(profiled))
        shape = len(profiled), _PROFILE_WORDS
        self._profiles = np.zeros(shape, np.int32), np.zeros(shape, np.float32)
        spans = self._spans(documents, np.where(own[topics] == documents, _OWN_WEIGHT, 1))
        room = (_LINKING_EXAMPLES + 1) * _DOCUMENT_TOKENS + 1
        bag, words, values = np.zeros_like(self._weights), np.empty(room, np.int32), np.empty(room)
        for row, examples in enumerate(np.split(spans, firsts[1:]) if len(spans) else ()):
            size = list_bags(self._text.tokens, examples, self._weights, bag, words, values)
            distinct, places = np.unique(words[:size], return_inverse=True)
            sums = np.bincount(places, values[:size])
            best = np.argsort(-sums)[:_PROFILE_WORDS]
            self._profiles[0][row, : len(best)] = distinct[best]
            self._profiles[1][row, : len(best)] = sums[best] / (np.linalg.norm(sums[best]) or 1)

    def _spans(self, documents: np.ndarray, extra: np.ndarray) -> np.ndarray:
        offsets = self._text.document_offsets
        ends = np.minimum(offsets[documents + 1], offsets[documents] + _DOCUMENT_TOKENS)
        return np.column_stack([offsets[documents], ends, extra]).astype(np.int64)
