"""The names that a topic answers to: its title, the user's aliases, and those of its article."""

import re
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from lexmap.topics.phrases import Wording, wordings
from lexmap.topics.text import Text

_BRACKETS = re.compile(r"\s+\(([^()]+)\)|\s*（([^（）]+)）")
_DEFINED_ACRONYM = re.compile(r"(?:[(（,;]\s*|\b(?:or|as|abbreviated) )(\w{2,8})(?=[)）,;])")
_LONG_TEXT = 1_000_000
_FEWEST_CAPITALS, _STRAY_SHARE = 3, 0.03


class Origin(IntEnum):
    """Of two topics that share a name, that of the lower origin has the better claim."""

    TITLE = 0
    USER = 1
    REDIRECT = 2
    LEAD = 3


class Claim(NamedTuple):
    """That a topic is called this."""

    topic: int
    written: str
    origin: Origin
    is_shared: bool = False
    """Whether another page goes by it."""


class Name(NamedTuple):
    topic: int
    written: str
    origin: Origin
    wording: Wording
    qualifier: Wording
    """`physics` in Work (physics)."""
    needs_evidence: bool


def choose_names(text: Text, claims: Iterable[Claim], everyday: frozenset[str]) -> list[Name]:
    """The claims that are worth looking for. Of a topic's that read alike, the first counts.

    `everyday` holds the words that a title cannot take without evidence.
    """
    parts = [part for claim in claims for part in _parts(claim)]
    spelled = wordings(text, [base for _, base, _ in parts])
    qualifiers = sorted({qualifier for _, _, qualifier in parts})
    qualifier_wordings = dict(zip(qualifiers, wordings(text, qualifiers), strict=True))
    bold = {
        w[0] for (c, *_), w in zip(parts, spelled, strict=True) if c.origin == Origin.LEAD and w
    }
    widespread = text.often_used(sorted(bold))
    names: dict[tuple[int, Wording], Name] = {}
    for (claim, _, qualifier), wording in zip(parts, spelled, strict=True):
        is_users = claim.origin == Origin.USER
        if not wording or (claim.origin > Origin.USER and not _is_telling(text, wording)):
            continue
        is_vague = is_everyday(text, wording, everyday) and not is_users
        is_loose = claim.origin == Origin.LEAD and _is_loose(text, wording, widespread)
        needs_evidence = bool(qualifier) or claim.is_shared or is_vague or is_loose
        earlier = names.get((claim.topic, wording))
        if earlier is None or (is_users and earlier.needs_evidence):
            names[claim.topic, wording] = Name(
                *claim[:3], wording, qualifier_wordings[qualifier], needs_evidence
            )
    return list(names.values())


def is_everyday(text: Text, wording: Wording, everyday: frozenset[str]) -> bool:
    if len(wording) > 1:
        return wording[0] in text.function_words and text.function_words.issuperset(wording)
    return wording[0] in everyday or _is_letter(wording[0])


def proper_words(text: Text, names: Sequence[Name], articles: np.ndarray) -> np.ndarray:
    """For each topic, the word of a title that its article always capitalises, or -1.

    Turkey then takes no "turkey". `articles` has each topic's document, or -1.
    """
    titles = [n for n in names if n.origin == Origin.TITLE and len(n.wording) == 1]
    titles = [name for name in titles if articles[name.topic] >= 0]
    proper = np.full(len(articles), -1, np.int32)
    if not titles:
        return proper
    spellings = list(dict.fromkeys(name.wording[0] for name in titles))
    number_of, numbers = text.numbered(spellings), {s: n for n, s in enumerate(spellings)}
    sentences = text.sentence_offsets
    for name in titles:
        first, last = text.document_offsets[articles[name.topic] :][:2]
        uses = first + np.flatnonzero(
            number_of[text.tokens[first:last]] == numbers[name.wording[0]]
        )
        surfaces = text.tokens[uses[sentences[sentences.searchsorted(uses)] != uses]]
        if len(surfaces) >= _FEWEST_CAPITALS and text.is_lower[surfaces].mean() < _STRAY_SHARE:
            proper[name.topic] = text.word_of[surfaces[0]]
    return proper


def split_qualifier(title: str) -> tuple[str, str]:
    """`Work (physics)` as `Work` and `physics`."""
    if "(" not in title and "（" not in title:
        return title, ""
    brackets = [match for match in _BRACKETS.finditer(title) if match.start()]
    if not brackets:
        return title, ""
    return _BRACKETS.sub("", title), brackets[-1][1] or brackets[-1][2]


def acronyms_in(lead: str, titles: Sequence[str]) -> list[str]:
    """Those that an opening sentence sets off, if they are short for one of the titles."""
    found = _DEFINED_ACRONYM.findall(lead)
    # The III in Iron(III) chloride is short for nothing.
    found = [short for short in found if short not in re.findall(r"\w+", titles[0])]
    return [short for short in found if any(abbreviates(short, title) for title in titles)]


def abbreviates(short: str, phrase: str) -> bool:
    """Whether an acronym's letters come in the phrase in order, with the first letter first."""
    letters = short.removesuffix("s")
    if sum(map(str.isupper, letters)) < max(2, len(letters) - 2) or len(letters) >= len(phrase):
        return False
    words = phrase.lower().split()
    # Neither UK nor EU is short for a longer name that begins alike.
    initialled = sum(word[0] in letters.lower() for word in words)
    if initialled < max(min(len(words), 2), sum(len(word) > 3 for word in words) - 1):
        return False
    rest = iter(" ".join(words[1:] if words[0] == "the" else words))
    return letters[0].lower() == next(rest, "") and all(c in rest for c in letters[1:].lower())


def _parts(claim: Claim) -> Iterator[tuple[Claim, str, str]]:
    """A claim with its name and qualifier. `Support vector machine (SVM)` makes two."""
    base, qualifier = split_qualifier(claim.written)
    if qualifier and qualifier.strip("IVX") and abbreviates(qualifier, base):
        yield claim, base, ""
        yield (
            claim._replace(written=qualifier, origin=max(claim.origin, Origin.USER)),
            qualifier,
            "",
        )
    else:
        # Only brackets at the end tell senses apart.
        yield claim, base, qualifier if claim.written.endswith((")", "）")) else ""


def _is_telling(text: Text, wording: Wording) -> bool:
    """Whether an alias that the user did not ask for can be trusted."""
    word = "".join(wording)
    # Re is the symbol of rhenium, and far more often something else.
    is_plain = len(wording) == 1 and (text.is_general(word) or (len(word) < 3 and word.islower()))
    return not (is_plain or word.isdigit() or is_everyday(text, wording, text.common_words))


def _is_loose(text: Text, wording: Wording, widespread: set[str]) -> bool:
    """A lead also puts related words in bold, such as "bit" in that of Quantum computer."""
    if len(wording) > 1:
        return False
    # In a long text, two capitals such as AD are sure to have other meanings.
    is_ambiguous = len(wording[0]) == 2 and wording[0].isupper() and len(text.tokens) > _LONG_TEXT
    return is_ambiguous or wording[0] in widespread


def _is_letter(token: str) -> bool:
    # A single character of a script without case may well be a word.
    return len(token) == 1 and token.lower() != token.upper()
