"""The document and page that best introduce each topic."""

import re
from collections.abc import Iterator

import numpy as np
from scipy import sparse

from lexmap.corpus.corpus import Corpus
from lexmap.hierarchy.graphs import heaviest
from lexmap.hierarchy.sample import Sample
from lexmap.hierarchy.stored import Introduction
from lexmap.model.keys import fold
from lexmap.topics.topic import Topic

_HEADING_WEIGHT = 4
_SHORTLIST = 8


class _Spans:
    def __init__(self, corpus: Corpus, kind: str) -> None:
        table = corpus.spans(kind)
        self._starts, self._labels = table["start"].to_numpy(), table["label"]
        self._ends = np.append(self._starts + table["length"].to_numpy(), 0)

    def last_before(self, positions: np.ndarray) -> np.ndarray:
        return self._starts.searchsorted(positions, side="right") - 1

    def holding(self, positions: np.ndarray) -> np.ndarray:
        """The span that holds each position, or -1."""
        spans = self.last_before(positions)
        return np.where(positions < self._ends[spans], spans, -1)

    def label(self, span: int, since: int) -> str | None:
        """Only if the span ends after a position, such as the start of a document."""
        return self._labels[span].as_py() if self._ends[span] > since else None


def find_introductions(sample: Sample) -> dict[str, Introduction]:
    """A topic's own article, or else the unit that dwells on it most, at its fullest page."""
    corpus, offsets = sample.corpus, sample.corpus.document_offsets
    pages, headings = _Spans(corpus, "pages"), _Spans(corpus, "headings")
    weights = np.where(headings.holding(sample.positions) >= 0, _HEADING_WEIGHT, 1)
    document_of = offsets.searchsorted(sample.starts, side="right") - 1
    titles, sources, urls = (corpus.documents[name] for name in ("title", "source", "url"))
    found = {}
    for row, units in enumerate(_shortlists(sample, weights)):
        topic = sample.topics[row]
        if topic.document >= 0:
            document, section = topic.document, None
            page = pages.label(int(pages.holding(offsets[document])), offsets[document])
        elif len(units):
            names = [titles[document].as_py() or "" for document in document_of[units]]
            unit = units[np.argmax([_is_named(topic, name) for name in names])]
            document, within = (
                document_of[unit],
                slice(*sample.units.searchsorted([unit, unit + 1])),
            )
            own = within.start + np.flatnonzero(sample.rows[within] == row)
            page = pages.label(
                _fullest(pages, sample.positions[own], weights[own]), offsets[document]
            )
            heading = _fullest(headings, sample.positions[own], weights[own])
            section = None if page else headings.label(heading, offsets[document])
        else:
            continue
        source = urls[document].as_py() or sources[document].as_py() or ""
        title = titles[document].as_py() or source or f"document {document + 1}"
        place = f"{title}: {section}" if section and section != title else title
        found[topic.key] = Introduction(place, page, source)
    return found


def _shortlists(sample: Sample, weights: np.ndarray) -> Iterator[np.ndarray]:
    """Each topic's best units, best first: they mention it often, and little else."""
    shape = len(sample.topics), len(sample.starts)
    counts = sparse.csr_array((weights.astype(float), (sample.rows, sample.units)), shape)
    counts.data *= np.sqrt(counts.data / counts.sum(axis=0)[counts.indices])
    best = heaviest(counts, _SHORTLIST)
    for first, last in zip(best.indptr, best.indptr[1:], strict=False):
        yield best.indices[first:last][np.argsort(-best.data[first:last], kind="stable")]


def _fullest(spans: _Spans, positions: np.ndarray, weights: np.ndarray) -> int:
    numbers, inverse = np.unique(spans.last_before(positions), return_inverse=True)
    return int(numbers[np.bincount(inverse, weights).argmax()])


def _is_named(topic: Topic, title: str) -> bool:
    words = _words(title)
    return any(_words(name) in words for name in (topic.key, *topic.aliases))


def _words(text: str) -> str:
    return f" {' '.join(re.split('[-:,.()/ ]+', fold(text)))} "
