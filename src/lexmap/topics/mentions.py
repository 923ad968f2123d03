"""Finding the mentions of topics: links first, then the longest name at each other place."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from lexmap.topics import english
from lexmap.topics.examples import Examples
from lexmap.topics.names import Name, proper_words
from lexmap.topics.phrases import Matches, Phrases, TitleWords, wordings
from lexmap.topics.senses import NO_TOPIC, Evidence, Senses, Tally
from lexmap.topics.text import Text

OTHER_ARTICLE, OTHER_SENSE, NO_ARTICLE = -1, -2, -3
"""Where a link that is not to a topic leads. Another sense is a title with a qualifier."""


class Spans(NamedTuple):
    start: np.ndarray
    length: np.ndarray
    topic: np.ndarray

    def where(self, chosen: np.ndarray) -> "Spans":
        return Spans(*(column[chosen] for column in self))


class Finder:
    def __init__(
        self,
        text: Text,
        names: Sequence[Name],
        everyday: frozenset[str],
        own_documents: np.ndarray,
        links: Iterable[tuple[np.ndarray, np.ndarray]],
    ) -> None:
        """`links` gives the documents and topics of all links to topics, in batches."""
        self._text, self._own_documents = text, own_documents
        # Slides capitalise anything, so only a wiki's articles show what is a proper name.
        articles = np.where(text.is_from_wiki[own_documents], own_documents, -1)
        self._proper_words = proper_words(text, names, articles)
        idioms = wordings(text, english.IDIOMS) if text.is_english else []
        self._phrases = Phrases(text, [name.wording for name in names] + idioms)
        self._senses = Senses(text, names, self._phrases.phrases, self._phrases.readings, everyday)
        qualifiers = self._senses.qualifiers
        self._qualifiers = Phrases(text, qualifiers)
        exact = {qualifier: number for number, qualifier in enumerate(qualifiers)}
        forms = zip(self._qualifiers.phrases, self._qualifiers.readings, strict=True)
        self._qualifier_of = np.array([exact.get(form, of[0]) for form, of in forms], np.int32)
        self._examples = Examples(text, self._senses.rival_topics, own_documents, links)

    def find(self, documents: range, links: Spans) -> Spans:
        """The mentions in a run of documents, given all its links, in the order of the text."""
        senses = self._senses
        anchors = self._anchors(links)
        matches = self._phrases.find(documents)
        families = senses.family_of[matches.phrase]
        homes = self._text.document_of(matches.start)
        is_linked, leads_to = _overlaps(matches, anchors)
        is_open = senses.is_open[families]
        # A link often borrows a name for a narrower article, which says little about other uses.
        is_elsewhere = (leads_to == OTHER_SENSE) | ((leads_to == OTHER_ARTICLE) & is_open)
        elsewhere = Tally(homes[is_elsewhere], families[is_elsewhere])
        if is_elsewhere.any():
            is_open |= (elsewhere(homes, families) > 0) & (senses.usual[families] != NO_TOPIC)
        topics = np.where(is_linked | is_open, NO_TOPIC, senses.usual[families])
        if (is_open := is_open & ~is_linked).any():
            sure = Tally(homes[topics != NO_TOPIC], topics[topics != NO_TOPIC])
            evidence = self._evidence(documents, np.unique(homes[is_open]), links, sure, elsewhere)
            topics[is_open] = senses.decide(homes[is_open], families[is_open], evidence)
        named = Spans(matches.start, matches.length, topics).where(topics != NO_TOPIC)
        named = named.where(~self._lacks_capital(named))
        both = zip(named, anchors.where(anchors.topic >= 0), strict=True)
        mentions = Spans(*map(np.concatenate, both))
        return mentions.where(np.argsort(mentions.start, kind="stable"))

    def _lacks_capital(self, mentions: Spans) -> np.ndarray:
        is_lacking = (mentions.length == 1) & (self._proper_words[mentions.topic] >= 0)
        if is_lacking.any():
            start, _, topic = mentions.where(is_lacking)
            surfaces = self._text.tokens[start]
            is_title = self._text.word_of[surfaces] == self._proper_words[topic]
            is_lacking[is_lacking] = is_title & self._text.is_lower[surfaces]
        return is_lacking

    def _anchors(self, links: Spans) -> Spans:
        """The links that say what some words mean, cut to one sentence, and apart."""
        links = links.where((links.length > 0) & (links.topic != NO_ARTICLE))
        sentences = self._text.sentence_offsets
        limits = sentences[np.searchsorted(sentences, links.start, side="right")]
        ends = np.minimum(links.start + links.length, limits)
        is_apart = np.ones(len(ends), bool)
        is_apart[1:] = links.start[1:] >= np.maximum.accumulate(ends)[:-1]
        return links._replace(length=(ends - links.start).astype(np.int32)).where(is_apart)

    def _evidence(
        self, documents: range, asked: np.ndarray, links: Spans, sure: Tally, elsewhere: Tally
    ) -> Evidence:
        links = links.where(links.topic >= 0)
        qualifier_of, titles = self._qualifier_of, TitleWords.of(self._text, asked)
        in_text = self._qualifiers.find(documents)
        titled, in_title = self._qualifiers.find_in_titles(titles)
        named, phrases = self._phrases.find_in_titles(titles)
        return Evidence(
            own_documents=self._own_documents,
            links=Tally(self._text.document_of(links.start), links.topic),
            mentions=sure,
            qualifiers=Tally(self._text.document_of(in_text.start), qualifier_of[in_text.phrase]),
            title_qualifiers=Tally(titled, qualifier_of[in_title]),
            title_families=Tally(named, self._senses.family_of[phrases]),
            links_elsewhere=elsewhere,
            examples=self._examples,
        )


def _overlaps(matches: Matches, anchors: Spans) -> tuple[np.ndarray, np.ndarray]:
    """Whether each match touches a link, and where the link leads if it has just those words."""
    if not len(anchors.start):
        return np.zeros(len(matches.start), bool), np.full(len(matches.start), NO_ARTICLE)
    ends = anchors.start + anchors.length
    at = np.minimum(np.searchsorted(ends, matches.start, side="right"), len(ends) - 1)
    start, length, topic = anchors.where(at)
    is_touched = (start < matches.start + matches.length) & (start + length > matches.start)
    is_same = (start == matches.start) & (length == matches.length)
    return is_touched, np.where(is_same, topic, NO_ARTICLE)
