"""Where topics enter the building of a corpus: choosing what to read, and finding them in it."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from lexmap import progress
from lexmap.corpus.corpus import Corpus
from lexmap.corpus.subjects import text_of
from lexmap.sources.document import Reading
from lexmap.storage.store import Draft
from lexmap.topics.leads import LEAD_TOKENS, opening_sentence
from lexmap.topics.names import Claim, Name, Origin, acronyms_in, choose_names, split_qualifier
from lexmap.topics.pages import Page, find_pages, first_few, nothing_matches, owners, warn_of_faults
from lexmap.topics.request import TopicRequest
from lexmap.topics.titles import Titles, link_title, plain_title
from lexmap.topics.topic import Topic


@dataclass(frozen=True)
class Choice:
    request: TopicRequest
    workers: int | None
    reading: Reading | None = None
    """The chosen articles of the dumps, or None if all are to be read."""
    titles: Titles | None = None
    pages: Sequence[Page] = ()


def choose(
    request: TopicRequest, dumps: Sequence[Path], workers: int | None = None, scheduler: Any = None
) -> Choice:
    """With a topic list, a dump is read only for the topics' articles and their backlinks."""
    if not dumps or request.backlinks is None:
        return Choice(request, workers)
    from lexmap.sources.wikipedia.catalogue import Catalogue
    from lexmap.topics.backlinks import choose_backlinks

    catalogue = Catalogue.of(dumps, workers, scheduler)
    titles = Titles(catalogue.titles, catalogue.redirect, catalogue.is_disambiguation)
    pages = find_pages(request.listed, titles)
    own = np.unique([page.row for page in pages if page.title])
    if not len(own):
        remedy = "check the dump's language, or add --articles all to look for mentions alone"
        raise nothing_matches(request.listed, pages, titles, "an article of the dump", remedy)
    backlinks = choose_backlinks(catalogue, own, request.backlinks)
    progress.note(f"chose {len(own):,} topics' articles and {len(backlinks):,} that link to them")
    reading = catalogue.reading(np.union1d(own, backlinks))
    return Choice(request, workers, reading, titles, pages)


@contextmanager
def _without_collecting() -> Iterator[None]:
    """The many small tuples of the names hold no cycles, and searching them is slow."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_without_collecting()
def annotate(corpus: Corpus, choice: Choice, draft: Draft) -> dict[str, Any]:
    """Write the topics and their mentions beside the corpus, and return their counts."""
    request = choice.request
    if not request.listed and not request.is_auto:
        return {}
    from lexmap.corpus.mentions import link_labels, write_mentions
    from lexmap.corpus.proposals import propose_from, titles_of

    own_titles = titles_of(corpus)
    titles = choice.titles or own_titles
    listed = request.listed or propose_from(corpus, own_titles)
    if not listed:
        progress.note("no phrase recurs enough to be a topic; give a list with --topics FILE")
        return {}
    pages = _pages_in_corpus(listed, choice.pages, own_titles)
    warn_of_faults(listed, pages)
    topics = _with_articles(corpus, listed, pages)
    text, has_links = text_of(corpus), len(corpus.spans("links")) > 0
    # Without links to vouch for it, a word of the corpus's own subject has to stand for its topic.
    everyday = text.common_words if has_links else text.general_words
    names = choose_names(text, _claims(corpus, topics, pages, titles), everyday)
    labels = link_labels(topics, pages, names, titles) if has_links else {}
    counts = write_mentions(corpus, text, topics, names, everyday, labels, draft, choice.workers)
    topics = _completed(topics, pages, names, counts.tolist(), titles)
    if request.is_auto:
        progress.note(f"topics chosen: {len(topics):,}; lexmap topics writes a list to edit")
    else:
        _check_found(topics, pages, titles)
    draft.save_json("topics.json", [topic.to_json() for topic in topics])
    found = sum(topic.is_found for topic in topics)
    return {"topics": found, "missing_topics": len(topics) - found, "mentions": int(counts.sum())}


def _check_found(topics: Sequence[Topic], pages: Sequence[Page], titles: Titles) -> None:
    missing = [topic.key for topic in topics if not topic.is_found]
    if len(missing) == len(topics):
        remedy = "check their spelling and language, or use --topics auto"
        raise nothing_matches(topics, pages, titles, "a document's title or text", remedy)
    if missing:
        progress.warn(
            f"{len(missing):,} of {len(topics):,} topics have neither an article nor a mention: "
            f"{first_few(missing)}; lexmap info --list-topics says why"
        )


def _pages_in_corpus(topics: Sequence[Topic], chosen: Sequence[Page], titles: Titles) -> list[Page]:
    """Pages whose rows are documents. A topic that the dump lacks may be another source's."""
    pages = find_pages(topics, titles)
    documents = titles.rows_of([page.title for page in chosen])
    for number, page in enumerate(chosen):
        if page.title or page.problem:
            pages[number] = page._replace(row=documents.get(page.title, -1))
    return pages


def _with_articles(corpus: Corpus, topics: Sequence[Topic], pages: Sequence[Page]) -> list[Topic]:
    titled = {page.row: page.title for page in sorted(pages) if page.row >= 0}
    rows = np.array(list(titled), np.int64)
    urls = dict(zip(titled, corpus.documents["url"].take(rows).to_pylist(), strict=True))
    leads = {
        row: opening_sentence(corpus.text(row, tokens=LEAD_TOKENS), split_qualifier(title)[0])
        for row, title in titled.items()
    }
    return [
        replace(topic, article=page.title, document=row, url=urls[row], lead=leads[row])
        if (row := page.row) >= 0
        else topic
        for topic, page in zip(topics, pages, strict=True)
    ]


def _claims(
    corpus: Corpus, topics: Sequence[Topic], pages: Sequence[Page], titles: Titles
) -> list[Claim]:
    claims = []
    for number, (topic, page) in enumerate(zip(topics, pages, strict=True)):
        if not page.is_disambiguation:
            claims.append(Claim(number, plain_title(topic.key), Origin.TITLE))
        claims += [Claim(number, alias, Origin.USER) for alias in topic.aliases]
    numbers = list(owners(topics, pages).values())
    keys = {topic.key for topic in topics}
    for number in numbers:
        page = pages[number]
        if page.title != topics[number].key:
            claims.append(Claim(number, plain_title(page.title), Origin.TITLE))
        claims += [
            Claim(number, title, Origin.REDIRECT) for title in page.redirects if title not in keys
        ]
    numbers = [number for number in numbers if pages[number].row >= 0]
    rows = np.array([pages[number].row for number in numbers], np.int64)
    bold = corpus.documents["lead_terms"].take(rows).to_pylist()
    terms = [
        (number, term)
        for number, own in zip(numbers, bold, strict=True)
        for term in [*own, *acronyms_in(topics[number].lead, [pages[number].title, *own])]
    ]
    # A term that led to this article would be among its redirects, so any page of its is another.
    taken = titles.rows_of([link_title(term) for _, term in terms])
    return claims + [
        Claim(number, term, Origin.LEAD, is_shared=link_title(term) in taken)
        for number, term in terms
    ]


def _completed(
    topics: Sequence[Topic],
    pages: Sequence[Page],
    names: Sequence[Name],
    counts: Sequence[int],
    titles: Titles,
) -> list[Topic]:
    """With their aliases and mentions or, where they were not found, the reason."""
    names_of: list[list[Name]] = [[] for _ in topics]
    for name in names:
        names_of[name.topic].append(name)
    missing = [n for n, topic in enumerate(topics) if topic.document < 0 and not counts[n]]
    close = dict(zip(missing, titles.close_to([topics[n].key for n in missing]), strict=True))
    readers = {name.wording: topics[name.topic].key for name in names if counts[name.topic]}
    completed = []
    for number, topic in enumerate(topics):
        own = names_of[number]
        aliases = dict.fromkeys([*topic.aliases, *(name.written for name in own)])
        aliases.pop(topic.key, None)
        problem = _problem(pages[number], own, readers, close[number]) if number in close else ""
        completed.append(
            replace(topic, aliases=tuple(aliases), mentions=counts[number], problem=problem)
        )
    return completed


def _problem(
    page: Page, names: Sequence[Name], readers: dict[tuple[str, ...], str], close: Sequence[str]
) -> str:
    if page.title:
        return f"its article, {page.title}, was not read, and it is never mentioned"
    reasons = [page.problem or "no article has this title"]
    if names and names[0].needs_evidence:
        name = " ".join(names[0].wording)
        reasons.append(f'no document shows that "{name}" means it (an alias needs no evidence)')
    elif names and names[0].wording in readers:
        reasons.append(f"its mentions went to {readers[names[0].wording]}")
    elif not page.is_disambiguation:
        reasons.append("it is never mentioned")
    return ", and ".join(reasons) + (f"; close titles: {', '.join(close)}" if close else "")
