"""What a corpus says about its topics: which belong together, and which are basic.

Each signal is standardised and has one vote, so nothing here is fitted to any subject.
"""

from collections.abc import Callable
from functools import cached_property
from typing import TypeAlias

import numpy as np
from scipy import sparse

from lexmap.corpus.subjects import LINK_TOPICS, topic_links, word_counts
from lexmap.hierarchy.sample import Sample
from lexmap.model.model import Model
from lexmap.model.nearest import unit
from lexmap.topics.names import split_qualifier

View: TypeAlias = Callable[[slice], np.ndarray]
"""How related some topics are to every topic, by one signal."""

_THEMES = 50
_CONTEXT_TOKENS = 10
_TOKEN_BUDGET = 10_000_000
_MOST_WORDS = 100_000
_SKETCH_CELLS, _LEAST_SKETCH_WIDTH, _HASHES = 8_000_000, 256, 8


class Signals:
    def __init__(self, sample: Sample) -> None:
        self._sample, self._corpus = sample, sample.corpus
        self._size = len(sample.topics)
        self._lexicon = sample.corpus.lexicon.trimmed(1, _MOST_WORDS)
        self._weights = sample.counts.log1p()

    def views(self, model: Model | None) -> dict[str, View]:
        by_unit = _unit_rows(self._weights)
        columns = by_unit.T.tocsr()
        contexts = self._contexts()
        names, uses = self._name_words
        views = {
            "mentions": lambda rows: (by_unit[rows] @ columns).toarray(),
            "contexts": cosines(self._sketch(contexts), is_centred=True),
            "names": cosines(names @ self._sketch(uses), is_centred=False),
        }
        if self._leads.nnz:
            views["articles"] = lambda rows: self._leads[rows].toarray()
        if model is not None:
            vectors = model.lookup([topic.key for topic in self._sample.topics], "topics")[0]
            views["vectors"] = cosines(vectors, is_centred=True)
        return views

    def basicness(self) -> np.ndarray:
        """A basic topic turns up in many units, in unlike ones, and early in others' articles."""
        sample, (names, uses) = self._sample, self._name_words
        themes = self._themes
        shares = sparse.diags_array(1 / sample.counts.sum(axis=1).clip(1)) @ sample.counts
        shares.data *= -np.log(shares.data)
        votes = [
            shares.sum(axis=1),
            _spread(self._weights @ themes, self._weights.sum(axis=1)),
            _spread(names @ (uses @ themes), names @ uses.sum(axis=1)),
        ]
        if sample.is_few:
            # A book, or one course, is read from its beginning.
            first = np.full(self._size, len(sample.starts))
            np.minimum.at(first, sample.rows, sample.units)
            votes.append(-first)
        has_article = sample.articles >= 0
        cited, citing = (np.log1p(self._leads.sum(axis=axis)) for axis in (0, 1))
        of_articles = standard(cited) + standard((cited - citing) * has_article)
        return sum(map(standard, votes), of_articles * has_article.mean())

    def directions(self, dim: int) -> np.ndarray:
        """What each topic is about: the principal components of its units' mean theme."""
        about = unit(self._weights @ self._themes)
        about -= about.mean(axis=0)
        leading = (about @ np.linalg.eigh(about.T @ about)[1])[:, ::-1][:, :dim]
        # Noise parts topics that always occur together, and fills any spare dimensions.
        directions = self._sample.random.normal(0, 0.02 / np.sqrt(dim), (self._size, dim))
        directions[:, : leading.shape[1]] += leading
        return directions

    @cached_property
    def _themes(self) -> np.ndarray:
        return _principal_directions(self._bags, self._sample.random)

    @cached_property
    def citations(self) -> sparse.csr_array:
        """How often each topic's article mentions each topic."""
        owners, _, named = self._article_mentions
        return sparse.csr_array((np.ones(len(owners)), (owners, named)), (self._size,) * 2)

    @cached_property
    def _article_mentions(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The article's topic, the number of the sentence, and the topic that it mentions."""
        articles, offsets = self._sample.articles, self._corpus.document_offsets
        starts = offsets[articles]
        ends = np.where(articles >= 0, offsets[articles + 1], starts)
        owners, positions, named = self._sample.mentions_within(starts, ends)
        sentences = self._corpus.sentence_offsets
        numbers = sentences.searchsorted(positions, "right") - 1
        numbers -= sentences.searchsorted(starts, "right")[owners] - 1
        return tuple(column[owners != named] for column in (owners, numbers, named))

    @cached_property
    def _leads(self) -> sparse.csr_array:
        """How early each topic's article mentions each topic. A link doubles it."""
        owners, sentences, named = self._article_mentions
        first = np.unique(owners.astype(np.int64) * self._size + named, return_index=True)[1]
        earliness = 1 / np.log2(2 + sentences[first], dtype=np.float32)
        leads = sparse.csr_array((earliness, (owners[first], named[first])), (self._size,) * 2)
        return leads + leads * self._links() if leads.nnz else leads

    def _links(self) -> sparse.csr_array:
        sample = self._sample
        owner_of = np.full(len(self._corpus) + 1, -1, np.int32)
        owner_of[sample.articles] = np.arange(self._size)
        found = [np.empty((2, 0), np.int32)]
        for documents, topics in topic_links(self._corpus, self._corpus.folder.array(LINK_TOPICS)):
            ends = np.stack([owner_of[documents], sample.row_of[topics]])
            found.append(ends[:, ends.min(axis=0) >= 0])
        rows, columns = np.hstack(found)
        shape = (self._size,) * 2
        return sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape).sign()

    @cached_property
    def _bags(self) -> sparse.csr_array:
        """The tf-idf of each unit's words. Of a large corpus, only the units' beginnings."""
        starts, ends = self._sample.starts, self._sample.ends
        ends = np.minimum(ends, starts + _TOKEN_BUDGET // len(starts))
        return _tf_idf(self._count_words(starts, ends), fewest_rows=2)

    def _contexts(self) -> sparse.csr_array:
        """The tf-idf of the words around each topic's mentions."""
        sample = self._sample
        chances = _TOKEN_BUDGET / (2 * _CONTEXT_TOKENS * self._size) / sample.counts.sum(1).clip(1)
        kept = np.flatnonzero(sample.random.random(len(sample.rows)) < chances[sample.rows])
        kept = kept[np.argsort(sample.rows[kept], kind="stable")]
        positions, units = sample.positions[kept], sample.units[kept]
        starts = np.maximum(positions - _CONTEXT_TOKENS, sample.starts[units])
        ends = np.minimum(positions + _CONTEXT_TOKENS + 2, sample.ends[units])
        sizes = np.bincount(sample.rows[kept], minlength=self._size)
        return _tf_idf(self._count_words(starts, ends, sizes))

    @cached_property
    def _name_words(self) -> tuple[sparse.csr_array, sparse.csr_array]:
        """The words of each topic's names, and the weight of those words in each unit.

        Their product finds text on linear algebra that only ever says matrix or vector.
        """
        analyser = self._corpus.analyser
        ids = {stem: at for at, stem in enumerate(analyser.stems(self._lexicon.words))}
        cells = []
        for row, topic in enumerate(self._sample.topics):
            names = "\n".join([split_qualifier(topic.key)[0], *topic.aliases]).replace("_", " ")
            stems = analyser.stems(analyser.spellings(analyser.tokenize(names)))
            cells += [(row, ids[stem]) for stem in stems if stem in ids]
        rows, words = np.array(cells, np.int32).reshape(-1, 2).T
        used, columns = np.unique(words, return_inverse=True)
        shape = self._size, len(used)
        counts = sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape)
        return _tf_idf(counts), self._bags[:, used].T.tocsr()

    def _count_words(
        self, starts: np.ndarray, ends: np.ndarray, spans_per_row: np.ndarray | None = None
    ) -> sparse.csr_array:
        words = self._lexicon.word_of, max(len(self._lexicon.words), 1)
        return word_counts(self._corpus.tokens, starts, ends, *words, spans_per_row)

    def _sketch(self, matrix: sparse.csr_array) -> np.ndarray:
        """Dense rows with nearly the same inner products, and exactly those if memory allows."""
        width, columns = max(_SKETCH_CELLS // self._size, _LEAST_SKETCH_WIDTH), matrix.shape[1]
        if columns <= width:
            return matrix.toarray()
        random, count = self._sample.random, columns * _HASHES
        cells = np.arange(count) // _HASHES, random.integers(width, size=count)
        signs = random.choice(np.array([-1, 1], np.float32), count)
        hashes = sparse.csr_array((signs, cells), (columns, width))
        return (matrix @ hashes).toarray()


def standard(values: np.ndarray) -> np.ndarray:
    """z-scores along the last axis, or zeros where all values are the same."""
    deviations = values - values.mean(axis=-1, keepdims=True)
    sizes = np.sqrt(np.vecdot(deviations, deviations) / values.shape[-1])[..., None]
    return deviations * np.divide(1, sizes, out=np.zeros_like(sizes), where=sizes > 1e-5)


def cosines(vectors: np.ndarray, *, is_centred: bool) -> View:
    """A topic without a vector is related to none."""
    rows = unit(vectors)
    if is_centred:
        rows = unit(rows - rows.mean(axis=0) * rows.any(axis=1, keepdims=True))
    return lambda block: rows[block] @ rows.T


def _unit_rows(matrix: sparse.csr_array) -> sparse.csr_array:
    return sparse.diags_array(matrix.power(2).sum(axis=1).clip(1e-12) ** -0.5) @ matrix


def _tf_idf(counts: sparse.csr_array, fewest_rows: int = 1) -> sparse.csr_array:
    rows_with = np.bincount(counts.indices, minlength=counts.shape[1]).clip(1)
    rarity = np.log((counts.shape[0] + 1) / rows_with, dtype=np.float32)
    counts.data = np.log1p(counts.data) * (rarity * (rows_with >= fewest_rows))[counts.indices]
    return _unit_rows(counts)


def _principal_directions(bags: sparse.csr_array, random: np.random.Generator) -> np.ndarray:
    """Each unit's direction among the principal components, found by subspace iteration."""
    size = bags.shape[0]
    image = random.standard_normal((size, min(_THEMES + 10, size)), np.float32)
    for _ in range(5):
        basis = np.linalg.qr(image)[0]
        image = bags @ (bags.T @ (basis - basis.mean(axis=0)))
        image -= image.mean(axis=0)
    variances, axes = np.linalg.eigh(basis.T @ image)
    return unit((basis @ axes * np.sqrt(variances.clip(0)))[:, -_THEMES:])


def _spread(sums: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Directions that disagree have a short mean."""
    lengths = np.linalg.norm(sums, axis=1)
    means = np.divide(lengths, weights, out=np.ones_like(lengths), where=lengths > 0)
    return -np.log(means.clip(0.01))
