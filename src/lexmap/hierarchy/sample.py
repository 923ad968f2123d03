"""The part of a corpus that a hierarchy is learned from, in units that have one subject each."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pyarrow.compute as pc
from scipy import sparse

from lexmap.arrays import sorted_set
from lexmap.corpus.corpus import Corpus
from lexmap.topics.text import spans_to_positions

MOST_UNITS = 30_000
_FEWEST_UNITS_PER_TOPIC = 5
_ENOUGH_WORKS = 50
"""Fewer are taken for one course or book, and are cut into passages."""
_UNITS_OF_FEW_WORKS = 256
_UNIT_TOKENS = (50, 10_000)
_MENTIONS_AT_ONCE = 1 << 22


class Sample:
    """Units are documents, or passages where those are few, very long, or single slides.

    A work is a record, or a file with all its pages or sections.
    Topics are numbered as in `chosen`, which must hold all that are mentioned.
    """

    def __init__(self, corpus: Corpus, chosen: Sequence[int], seed: int) -> None:
        self.corpus, self.random = corpus, np.random.default_rng(seed)
        self.topics = [corpus.topics[number] for number in chosen]
        self.row_of = np.full(len(corpus.topics), -1, np.int32)
        self.row_of[list(chosen)] = np.arange(len(chosen))
        self.left_out = [corpus.topics[number] for number in np.flatnonzero(self.row_of < 0)]
        self.articles = np.array([topic.document for topic in self.topics])
        """Each topic's own document, or -1."""

        documents, works = corpus.document_offsets, _work_offsets(corpus)
        self.is_read_in_order = len(works) - 1 < _ENOUGH_WORKS
        wholes = works if "page" in _document_kinds(corpus) else documents
        offsets = _unit_offsets(wholes, is_few=len(wholes) - 1 < _ENOUGH_WORKS)
        is_cut = self.is_read_in_order and not np.isin(offsets, wholes).all()
        self.noun = "passage" if is_cut else "document"
        kept = self._draw(offsets) if len(offsets) > MOST_UNITS else np.arange(len(offsets) - 1)
        self.starts, self.ends = offsets[kept], offsets[kept + 1]
        self.units, self.positions, self.rows = self.mentions_within(self.starts, self.ends)

    @cached_property
    def counts(self) -> sparse.csr_array:
        """How often each topic is mentioned in each unit. Its article's title is a mention too."""
        titled = np.flatnonzero(self.articles >= 0)
        beginnings = self.corpus.document_offsets[self.articles[titled]]
        units = self.starts.searchsorted(beginnings, side="right") - 1
        cells = np.append(self.rows, titled), np.append(self.units, units.clip(0))
        shape = len(self.topics), len(self.starts)
        return sparse.csr_array((np.ones(len(cells[0]), np.float32), cells), shape)

    def mentions_within(
        self, starts: np.ndarray, ends: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each mention in these runs of tokens: its run, its position and its topic."""
        mentions = self.corpus.mentions
        firsts = mentions.start.searchsorted(starts)
        sizes = mentions.start.searchsorted(ends) - firsts
        numbers = spans_to_positions(firsts, sizes)
        runs = np.repeat(np.arange(len(starts), dtype=np.int32), sizes)
        return runs, mentions.start[numbers], self.row_of[mentions.topic[numbers]]

    def shared(self, topics: np.ndarray, others: np.ndarray) -> np.ndarray:
        """For each pair, the number of units that mention both."""
        present = self.counts.sign()
        parts = np.array_split(np.arange(len(topics)), len(topics) // 2000 + 1)
        return np.concatenate(
            [(present[topics[p]] * present[others[p]]).sum(axis=1) for p in parts]
        )

    def _draw(self, offsets: np.ndarray) -> np.ndarray:
        """The topics' articles, random units, and as many again so that each topic has some."""
        beginnings = self.corpus.document_offsets[self.articles[self.articles >= 0]]
        positions = [beginnings, self.random.choice(offsets[:-1], MOST_UNITS // 2, replace=False)]
        quota = max(MOST_UNITS // 2 / len(self.topics), _FEWEST_UNITS_PER_TOPIC)
        chances = quota / np.array([max(topic.mentions, 1) for topic in self.corpus.topics])
        starts, _, topics = self.corpus.mentions
        for first in range(0, len(starts), _MENTIONS_AT_ONCE):
            part = slice(first, first + _MENTIONS_AT_ONCE)
            wanted = chances[topics[part]]
            positions.append(starts[part][self.random.random(len(wanted)) < wanted])
        return sorted_set(offsets[1:-1].searchsorted(np.concatenate(positions), side="right"))


def _document_kinds(corpus: Corpus) -> set[str]:
    return set(corpus.folder.details["document"].split(" or "))


def _work_offsets(corpus: Corpus) -> np.ndarray:
    offsets, kinds = corpus.document_offsets, _document_kinds(corpus)
    if kinds & {"record", "article"} or not kinds & {"page", "section", "paragraph"}:
        return offsets
    origins = corpus.documents["source"], corpus.documents["url"]
    is_new = pc.or_(*(pc.not_equal(names[1:], names[:-1]) for names in origins)).to_numpy()
    return offsets[np.concatenate([[True], is_new, [True]])]


def _unit_offsets(wholes: np.ndarray, *, is_few: bool) -> np.ndarray:
    """Each whole is cut into even pieces of about the wanted length."""
    wanted = np.clip(wholes[-1] / _UNITS_OF_FEW_WORKS if is_few else np.inf, *_UNIT_TOKENS)
    pieces = np.rint(np.diff(wholes) / wanted).astype(np.int64)
    cuts = [
        np.linspace(wholes[number], wholes[number + 1], pieces[number], False, dtype=np.int64)
        for number in np.flatnonzero(pieces > 1)
    ]
    return sorted_set(wholes, *cuts)
