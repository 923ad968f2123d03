"""Proposing topics: a dump's most linked articles, or the key phrases of other documents."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lexmap import progress
from lexmap.corpus.corpus import Corpus
from lexmap.corpus.subjects import text_of
from lexmap.errors import LexmapError
from lexmap.files import StrPath
from lexmap.options import refuse_unknown
from lexmap.tables import write_table
from lexmap.topics.keyphrases import KeyPhrase, key_phrases
from lexmap.topics.options import ProposalOptions
from lexmap.topics.titles import Titles
from lexmap.topics.topic import Topic

ARTICLES, PHRASES = 1000, 500
"""How many are proposed by default."""

_LINKS_AT_ONCE = 1 << 25
_MOST_TOKENS_READ = 5_000_000


def propose_topics(
    sources: Any = None, *, out: StrPath | None = None, force: bool = False, **options: Any
) -> list[Topic]:
    """Propose topics for sources or a corpus, best first, and write them as a list to edit."""
    refuse_unknown(options, [*ProposalOptions.names(), "texts"])
    limit = ProposalOptions.of(options).limit
    if out is not None and Path(out).is_file() and not force:
        raise LexmapError(
            f"{out} exists, and may hold your edits; add --force, or choose another -o"
        )
    options.pop("limit", None)
    topics = _propose(sources, limit, options)
    if not topics:
        raise LexmapError("no phrase recurs in this text; add more text, or write a list by hand")
    if out is not None:
        write_table(out, ("topic", "aliases"), [(t.key, "|".join(t.aliases)) for t in topics])
        progress.note(f"proposed {len(topics):,} topics; edit the list, and give it to --topics")
    return topics


def _propose(sources: Any, limit: int | None, options: dict[str, Any]) -> list[Topic]:
    from lexmap.corpus.build import build_corpus

    corpus = sources if isinstance(sources, Corpus) else build_corpus(sources, **options)
    return propose_from(corpus, titles_of(corpus), limit)


def titles_of(corpus: Corpus) -> Titles:
    return Titles.of(corpus.documents["title"], corpus.redirects, corpus.disambiguations["title"])


def propose_from(corpus: Corpus, titles: Titles, limit: int | None = None) -> list[Topic]:
    """The most linked articles if the documents are a wiki's, and otherwise key phrases."""
    urls = corpus.documents["url"]
    links = corpus.spans("links")["label"]
    if len(links) and (articles := most_linked(titles, _times_linked(links, titles), limit)):
        return articles
    del urls
    return _phrases(corpus, limit or PHRASES)


def most_linked(titles: Titles, times_linked: np.ndarray, limit: int | None) -> list[Topic]:
    """Without lists, dates and disambiguation pages."""
    limit = limit or ARTICLES
    is_article = (titles.destinations == np.arange(len(times_linked))) & ~titles.is_disambiguation
    rows = np.flatnonzero(is_article)
    rows = rows[np.argsort(-times_linked[rows], kind="stable")[: 5 * limit + 5000]]
    chosen = dict.fromkeys(title for title in titles.at(rows) if title)
    return [Topic(title) for title in list(chosen)[:limit]]


def _times_linked(labels: pa.ChunkedArray, titles: Titles) -> np.ndarray:
    totals = np.zeros(len(titles.destinations) + 1, np.int64)
    for first in range(0, len(labels), _LINKS_AT_ONCE):
        counted = pc.value_counts(labels[first : first + _LINKS_AT_ONCE].cast(pa.string()))
        label_of = pc.index_in(titles.titles, counted.field("values")).fill_null(-1).to_numpy()
        counts = np.append(counted.field("counts").to_numpy(), 0)[label_of]
        np.add.at(totals, np.maximum(titles.destinations, -1), counts)
    return totals[:-1]


def _phrases(corpus: Corpus, limit: int) -> list[Topic]:
    headings = corpus.spans("headings")
    spans = headings["start"].to_numpy(), headings["length"].to_numpy()
    # Some turn out to reach across punctuation, which tokens do not show.
    phrases = key_phrases(text_of(corpus), *spans, limit + limit // 4 + 10)
    topics: dict[str, Topic] = {}
    for phrase, (written, is_defined) in zip(phrases, _as_written(corpus, phrases), strict=True):
        # A word with capitals of its own, such as mRNA, keeps its spelling.
        title = written[:1].upper() + written[1:] if phrase.forms[0].islower() else written
        if title and len(topics) < limit:
            aliases = (phrase.acronym.removesuffix("s"),) if is_defined else ()
            topics.setdefault(title, Topic(title, aliases))
    return list(topics.values())


def _as_written(corpus: Corpus, phrases: Sequence[KeyPhrase]) -> list[tuple[str, bool]]:
    """Each with the hyphens or spaces that the text gives it, and whether its acronym is defined.

    A phrase that is never written in one piece comes back empty.
    """
    offsets = corpus.document_offsets
    asked = defaultdict(list)
    for number, phrase in enumerate(phrases):
        if len(phrase.forms) > 1:
            documents = np.unique(offsets.searchsorted(phrase.positions, side="right") - 1)
            for document in documents.tolist():
                if offsets[document + 1] - offsets[document] <= _MOST_TOKENS_READ:
                    asked[document].append(number)
    seen: dict[int, Counter[str]] = defaultdict(Counter)
    patterns = [re.compile(r"([-‐–/'’]|\s*)".join(map(re.escape, p.forms))) for p in phrases]
    for document, text in zip(sorted(asked), corpus.texts(sorted(asked)), strict=True):
        for number in asked[document]:
            if seen[number].total() < 3 and (match := patterns[number].search(text)):
                seen[number][" ".join(match[0].split())] += 1
    written = [" ".join(phrase.forms) for phrase in phrases]
    for number, spellings in seen.items():
        written[number] = spellings.most_common(1)[0][0] if spellings else ""
    return [(text, bool(phrase.acronym)) for text, phrase in zip(written, phrases, strict=True)]
