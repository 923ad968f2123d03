"""What parts of a corpus are about: their words, and the topics that they link to."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import pairwise
from typing import TYPE_CHECKING, cast

import numpy as np
import pyarrow as pa

from lexmap.corpus.corpus import Corpus
from lexmap.corpus.lexicon import Words
from lexmap.text.analyser import Analyser
from lexmap.text.tokens import room_to_scan, rule_for, scan
from lexmap.topics.text import Text, spans_to_positions

if TYPE_CHECKING:
    from scipy.sparse import csr_array

LINK_TOPICS = "link-topics.npy"
"""For each link of the corpus, its topic's number, or a negative one."""

_DOCUMENT_TOKENS = 2000
_EXAMPLES = 20
_PROFILE_WORDS = 300
_GRAMMAR_WORDS = 200
_LEAST_TOKENS = 50_000
_PAIRS_AT_ONCE = 1 << 12


def text_of(corpus: Corpus) -> Text:
    plain = replace(
        corpus.analyser, keep_case=False, stem=False, min_length=1, stopwords=frozenset()
    )
    lexicon = (corpus if plain == corpus.analyser else Corpus(corpus.folder, plain)).lexicon
    return Text(
        corpus.tokens,
        corpus.sentence_offsets,
        corpus.document_offsets,
        corpus.documents["title"],
        corpus.surfaces,
        cast(Words, lexicon.words).array,
        lexicon.word_of,
        plain,
        partial(_tokenized, plain),
    )


def _tokenized(analyser: Analyser, names: Sequence[str]) -> list[list[str]]:
    """`analyser.tokenize` of each, by the compiled scanner."""
    from lexmap.corpus.vocabulary import bytes_and_offsets
    from lexmap.kernels.scanner import find_tokens

    if not any(names):
        return [[] for _ in names]
    text, rows = bytes_and_offsets(pa.array(names, pa.string()))
    rule = rule_for(analyser.language, analyser.pretokenized)
    room = np.empty(room_to_scan(text) + 4 * len(rows), np.int32)
    edges = scan(find_tokens, text, rows, np.zeros(len(names), bool), rule, room).edges
    content = text.tobytes()
    tokens = [content[start:end].decode() for start, end in edges.reshape(-1, 2).tolist()]
    firsts = edges[::2].searchsorted(rows).tolist()
    return [tokens[first:last] for first, last in pairwise(firsts)]


def topic_links(corpus: Corpus, link_topics: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The document and the topic of each link to a topic, in batches."""
    first = 0
    for chunk in corpus.spans("links")["start"].chunks:
        topics = link_topics[first : first + len(chunk)]
        first += len(chunk)
        starts = chunk.to_numpy()[topics >= 0]
        yield corpus.document_offsets[1:-1].searchsorted(starts, side="right"), topics[topics >= 0]


def word_counts(
    tokens: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    word_of: np.ndarray,
    word_count: int,
    spans_per_row: np.ndarray | None = None,
) -> "csr_array":
    """A row of word counts for each span of tokens, or for each group of spans."""
    from lexmap.corpus.terms import term_counts

    offsets = np.append(0, np.cumsum(ends - starts))
    if spans_per_row is not None:
        offsets = offsets[np.append(0, np.cumsum(spans_per_row))]
    gathered = tokens[spans_to_positions(starts, ends - starts)]
    return term_counts(gathered, offsets, word_of, word_count)


def unit_rows(matrix: "csr_array") -> "csr_array":
    lengths = np.sqrt(matrix.power(2).sum(axis=1))
    matrix.data /= np.repeat(lengths, np.diff(matrix.indptr))
    return matrix


class Likeness:
    """How much a document reads like a topic's article and the documents that link to it."""

    def __init__(
        self, corpus: Corpus, topics: np.ndarray, own_documents: np.ndarray, link_topics: np.ndarray
    ) -> None:
        """`topics` are those that will be asked about."""
        self._corpus, self._topics = corpus, topics
        self._own_documents, self._link_topics = own_documents, link_topics

    def __call__(self, documents: np.ndarray, topics: np.ndarray) -> np.ndarray:
        cosines = np.zeros(len(documents))
        # In a short text, chance overlaps pass for likeness.
        if not len(documents) or len(self._corpus.tokens) < _LEAST_TOKENS:
            return cosines
        known = np.flatnonzero(np.diff(self._profiles.indptr)[topics])
        for first in range(0, len(known), _PAIRS_AT_ONCE):
            pairs = known[first : first + _PAIRS_AT_ONCE]
            distinct, rows = np.unique(documents[pairs], return_inverse=True)
            products = self._bags(distinct)[rows] * self._profiles[topics[pairs]]
            cosines[pairs] = products.sum(axis=1)
        return cosines

    @cached_property
    def _weights(self) -> tuple[np.ndarray, np.ndarray]:
        """The surface forms that can tell subjects apart, and how well."""
        counts = self._corpus.surfaces["count"].to_numpy()
        ceiling = np.sort(counts)[-_GRAMMAR_WORDS:][0]
        is_telling = (counts > 1) & (counts < ceiling)
        word_of = np.where(is_telling, np.arange(len(counts), dtype=np.int32), -1)
        return word_of, np.log1p(ceiling / np.maximum(counts, 1)).astype(np.float32)

    def _bags(self, documents: np.ndarray) -> "csr_array":
        offsets = self._corpus.document_offsets
        word_of, weights = self._weights
        starts = offsets[documents]
        ends = np.minimum(offsets[documents + 1], starts + _DOCUMENT_TOKENS)
        bags = word_counts(self._corpus.tokens, starts, ends, word_of, len(word_of))
        bags.data = np.sqrt(bags.data) * weights[bags.indices]
        return unit_rows(bags)

    @cached_property
    def _profiles(self) -> "csr_array":
        from scipy.sparse import csr_array

        topics, documents = self._examples()
        distinct, columns = np.unique(documents, return_inverse=True)
        weights = np.where(self._own_documents[topics] == documents, 3, 1).astype(np.float32)
        shape = (len(self._own_documents), len(distinct))
        profiles = csr_array((weights, (topics, columns)), shape) @ self._bags(distinct)
        for first, last in pairwise(profiles.indptr):
            if last - first > _PROFILE_WORDS:
                row = profiles.data[first:last]
                row[row < np.partition(row, -_PROFILE_WORDS)[-_PROFILE_WORDS]] = 0
        profiles.eliminate_zeros()
        profiles.sort_indices()
        return unit_rows(profiles)

    def _examples(self) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of a topic and a document: its own, and the first few that link to it."""
        own = self._topics[self._own_documents[self._topics] >= 0]
        pairs = [(own << 32) + self._own_documents[own]]
        room = np.zeros(len(self._own_documents), np.int64)
        room[self._topics] = _EXAMPLES
        for documents, topics in topic_links(self._corpus, self._link_topics):
            found = np.unique(((topics.astype(np.int64) << 32) + documents)[room[topics] > 0])
            topics = found >> 32
            pairs.append(found[np.arange(len(found)) - topics.searchsorted(topics) < room[topics]])
            room -= np.bincount(topics, minlength=len(room))
        examples = np.unique(np.concatenate(pairs))
        return examples >> 32, examples & 0xFFFFFFFF
