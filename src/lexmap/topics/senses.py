"""Which topic a phrase means in a document, where it could mean several, or none."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lexmap.topics.examples import Examples
from lexmap.topics.names import Name, Origin, is_everyday
from lexmap.topics.phrases import Wording
from lexmap.topics.text import Text, spans_to_positions

NO_TOPIC = -1

# The first use of a qualifier counts as 1, and a link outweighs all but the topic's own article.
_OWN_ARTICLE, _LINK = 1e6, 1e3
_OTHER_NAME, _TITLE, _USUAL, _POPULARITY = 3.0, 3.0, 0.9, 0.5
_LIKENESS = 12.0
_LEAST_LIKENESS, _LEAST_FOR_EVERYDAY = 0.03, 0.05
"""What is evidence by itself."""


class Tally:
    """How often each item, such as a topic, occurs in each document."""

    def __init__(self, documents: np.ndarray, items: np.ndarray) -> None:
        keys, counts = np.unique(_keys(documents, items), return_counts=True)
        self._keys, self._counts = np.append(keys, np.iinfo(np.int64).max), np.append(counts, 0)

    def __call__(self, documents: np.ndarray, items: np.ndarray) -> np.ndarray:
        keys = _keys(documents, items)
        at = np.searchsorted(self._keys, keys)
        return np.where(self._keys[at] == keys, self._counts[at], 0)


class Evidence(NamedTuple):
    """What some documents say about the senses in them."""

    own_documents: np.ndarray
    links: Tally
    """By topic."""
    mentions: Tally
    """By topic, of the names that are in no doubt."""
    qualifiers: Tally
    title_qualifiers: Tally
    title_families: Tally
    links_elsewhere: Tally
    """By family: links that give its very words to an article that is no topic."""
    examples: Examples


class Senses:
    """Phrases that are forms of the same names, such as "work" and "works", are one family."""

    def __init__(
        self,
        text: Text,
        names: Sequence[Name],
        phrases: Sequence[Wording],
        readings: Sequence[Sequence[int]],
        everyday: frozenset[str],
    ) -> None:
        """`readings` has the numbers of the names that each phrase is a form of, rising."""
        families: dict[tuple[int, tuple[int, ...]], int] = {}
        family_of = []
        for phrase, reading in zip(phrases, readings, strict=True):
            # Idioms are numbered after the names.
            numbers = tuple(reading[: bisect_left(reading, len(names))])
            is_vague = is_everyday(text, phrase, everyday)
            if len(numbers) == 1 and not is_vague:
                name = names[numbers[0]]
                usual = NO_TOPIC if name.needs_evidence else name.topic
            else:
                usual = _usual_topic([names[number] for number in numbers], phrase, is_vague)
            family_of.append(families.setdefault((usual, numbers), len(families)))
        self.family_of = np.array(family_of, np.int32)
        self.usual = np.array([usual for usual, _ in families], np.int32)
        """What each family means when there is no evidence."""
        senses = [_one_each([names[number] for number in numbers]) for _, numbers in families]
        self._sizes = np.array([len(family) for family in senses], np.int64)
        self.is_open = self._sizes > (self.usual != NO_TOPIC)
        """Whether evidence has a say in each family."""
        flat = [name for family in senses for name in family]
        self.qualifiers = sorted({name.qualifier for name in flat if name.qualifier})
        qualifier_numbers = {qualifier: number for number, qualifier in enumerate(self.qualifiers)}
        self._topics = np.array([name.topic for name in flat], np.int32)
        self._qualifiers = np.array(
            [qualifier_numbers.get(n.qualifier, -1) for n in flat], np.int32
        )
        self._firsts = np.cumsum(self._sizes) - self._sizes
        # An everyday word keeps its everyday sense in documents that are merely like its article.
        self._is_rival = (self._qualifiers >= 0) | np.repeat(self._sizes > 1, self._sizes)
        is_everyday_name = [name.wording[0] in everyday and len(name.wording) == 1 for name in flat]
        self._least_likeness = np.where(is_everyday_name, _LEAST_FOR_EVERYDAY, _LEAST_LIKENESS)
        self.rival_topics = np.unique(self._topics[self._is_rival]).astype(np.int64)

    def decide(self, documents: np.ndarray, families: np.ndarray, evidence: Evidence) -> np.ndarray:
        """The topic of each use of an open family. A family has one sense in a document."""
        cases, case_of = np.unique(_keys(documents, families), return_inverse=True)
        documents, families = cases >> 32, (cases & 0xFFFFFFFF) - 1
        sizes = self._sizes[families]
        case = np.repeat(np.arange(len(cases)), sizes)
        sense = spans_to_positions(self._firsts[families], sizes)
        scores = self._scores(case, documents[case], families[case], sense, evidence)
        order = np.lexsort((-scores, case))
        firsts = np.cumsum(sizes) - sizes
        best, second = order[firsts], order[firsts + (sizes > 1)]
        is_clear = (scores[best] > 0) & ((sizes == 1) | (scores[best] > scores[second]))
        topics = np.where(is_clear, self._topics[sense[best]], self.usual[families])
        is_elsewhere = (evidence.links_elsewhere(documents, families) > 0) & (scores[best] < _LINK)
        return np.where(is_elsewhere, NO_TOPIC, topics)[case_of]

    def _scores(
        self,
        cases: np.ndarray,
        documents: np.ndarray,
        families: np.ndarray,
        senses: np.ndarray,
        evidence: Evidence,
    ) -> np.ndarray:
        topics, qualifiers = self._topics[senses], self._qualifiers[senses]
        in_title = np.where(
            qualifiers >= 0,
            evidence.title_qualifiers(documents, qualifiers),
            evidence.title_families(documents, families),
        )
        scores = (
            _OWN_ARTICLE * (evidence.own_documents[topics] == documents)
            + _LINK * evidence.links(documents, topics)
            + _OTHER_NAME * np.sqrt(evidence.mentions(documents, topics))
            + _TITLE * in_title
            + np.sqrt(evidence.qualifiers(documents, qualifiers))
            + _USUAL * (topics == self.usual[families])
        )
        is_settled = np.bincount(cases, scores >= _LINK)[cases] == 1
        rivals = np.flatnonzero(self._is_rival[senses] & ~is_settled)
        likeness = evidence.examples.likeness(documents[rivals], topics[rivals])
        popularity = np.log1p(evidence.examples.link_counts[topics[rivals]])
        is_backed = (scores[rivals] > 0) | (likeness >= self._least_likeness[senses[rivals]])
        scores[rivals] += (_LIKENESS * likeness + _POPULARITY * popularity) * is_backed
        return scores


def _keys(documents: np.ndarray, items: np.ndarray) -> np.ndarray:
    return (documents.astype(np.int64) << 32) + items + 1


def _one_each(names: list[Name]) -> list[Name]:
    """The first name of each topic."""
    return names if len(names) < 2 else list({n.topic: n for n in reversed(names)}.values())


def _usual_topic(names: list[Name], phrase: Wording, is_vague: bool) -> int:
    """The topic with the best claim to a phrase, if it needs no evidence and has no equal."""
    claims = []
    for name in names:
        is_exact = name.wording == phrase
        if not name.needs_evidence and (is_exact or not is_vague):
            # Of two titles that read alike, Red dwarf is likelier than Red Dwarf.
            capitals = sum(map(str.isupper, name.written[1:]))
            order = (capitals, name.topic) if name.origin == Origin.TITLE else ()
            claims.append(((not is_exact, name.origin, order), name.topic))
    if len(claims) < 2:
        return claims[0][1] if claims else NO_TOPIC
    best = min(claims)[0]
    topics = {topic for claim, topic in claims if claim == best}
    return topics.pop() if len(topics) == 1 else NO_TOPIC
