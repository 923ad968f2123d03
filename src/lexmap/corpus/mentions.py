"""Storing which topic each link leads to, and where topics are mentioned."""

from collections.abc import Sequence
from contextlib import ExitStack

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lexmap import progress
from lexmap.corpus.corpus import Corpus
from lexmap.corpus.growing import GrowingArray
from lexmap.corpus.subjects import LINK_TOPICS, topic_links
from lexmap.storage.store import Draft
from lexmap.topics.mentions import NO_ARTICLE, OTHER_ARTICLE, OTHER_SENSE, Finder, Spans
from lexmap.topics.names import Name
from lexmap.topics.pages import Page, owners
from lexmap.topics.text import Text
from lexmap.topics.titles import Titles, link_title, plain_title
from lexmap.topics.topic import Topic
from lexmap.workers import ordered_map

_LINKS_AT_ONCE = 1 << 22


def link_labels(
    topics: Sequence[Topic], pages: Sequence[Page], names: Sequence[Name], titles: Titles
) -> dict[str, int]:
    """The topic that a link with each label leads to."""
    # A link to a page that the input lacks, such as [[Stars]], is only its words again.
    spellings = {name.written for name in names if not name.qualifier}
    spellings |= {spelling.capitalize() for spelling in spellings}
    guesses = {form for s in spellings for form in (s, s + "s", s.removesuffix("s"))}
    labels = dict.fromkeys(guesses - titles.rows_of(list(guesses)).keys(), NO_ARTICLE)
    for number, (topic, page) in reversed(list(enumerate(zip(topics, pages, strict=True)))):
        if not page.title and not page.is_disambiguation:
            labels[link_title(plain_title(topic.key))] = number
    for title, number in owners(topics, pages).items():
        labels |= dict.fromkeys([title, *pages[number].redirects], number)
    return labels


def write_mentions(
    corpus: Corpus,
    text: Text,
    topics: Sequence[Topic],
    names: Sequence[Name],
    everyday: frozenset[str],
    labels: dict[str, int],
    draft: Draft,
    workers: int | None,
) -> np.ndarray:
    """Returns how many mentions each topic has."""
    links = corpus.spans("links")
    draft.save_array(LINK_TOPICS, link_topics := _link_topics(links["label"], labels))
    own = np.array([topic.document for topic in topics], np.int64)
    finder = Finder(text, names, everyday, own, topic_links(corpus, link_topics))
    counts = np.zeros(len(topics), np.int64)

    blocks = list(text.blocks())
    bounds = text.document_offsets[[0, *(documents.stop for documents in blocks)]]
    link_bounds = sum(
        (c.to_numpy().searchsorted(bounds) for c in links["start"].chunks), bounds * 0
    )

    def find(block: int) -> Spans:
        first, last = link_bounds[block : block + 2]
        start, length = (links[name][first:last].to_numpy() for name in ("start", "length"))
        return finder.find(blocks[block], Spans(start, length, link_topics[first:last]))

    with ExitStack() as stack:
        task = stack.enter_context(progress.track("finding topics", len(text.tokens), "tokens"))
        arrays = [
            GrowingArray(stack.enter_context((draft.path / f"mention-{name}.npy").open("wb")), kind)
            for name, kind in zip(Spans._fields, map(np.dtype, ("i8", "i4", "i4")), strict=True)
        ]
        found = ordered_map(find, range(len(blocks)), workers=workers, in_threads=True)
        for size, mentions in zip(
            np.diff(bounds).tolist(), stack.enter_context(found), strict=True
        ):
            counts += np.bincount(mentions.topic, minlength=len(topics))
            for array, column in zip(arrays, mentions, strict=True):
                array.append(column)
            task.advance(size)
        for array in arrays:
            array.finish()
    return counts


def _link_topics(targets: pa.ChunkedArray, labels: dict[str, int]) -> np.ndarray:
    known = pa.array(labels, pa.string())
    leads_to = np.array([*labels.values(), OTHER_ARTICLE], np.int32)
    topics = np.empty(len(targets), np.int32)
    for first in range(0, len(targets), _LINKS_AT_ONCE):
        batch = targets[first : first + _LINKS_AT_ONCE].cast(pa.string())
        found = leads_to[pc.index_in(batch, known).fill_null(-1).to_numpy()]
        found[(found == OTHER_ARTICLE) & pc.ends_with(batch, ")").to_numpy()] = OTHER_SENSE
        topics[first : first + len(batch)] = found
    return topics
