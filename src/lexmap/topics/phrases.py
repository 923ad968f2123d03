"""Finding wordings in a text: whole tokens, any case but for acronyms, singular or plural."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, compress, islice, pairwise, product
from typing import Literal, NamedTuple, Self

import numpy as np

from lexmap.kernels.phrases import STRETCH, add_phrases, find_phrases
from lexmap.topics import english
from lexmap.topics.plurals import plurals, singulars
from lexmap.topics.text import Text

Wording = tuple[str, ...]
"""Tokens as the analyser spells them: in lower case, unless they match only as written."""

_Role = Literal["alone", "inflected", "fixed"]

_MOST_VARIANTS = 64
_LONGEST_ACRONYM = 6
_NOT_PLURAL = ("ss", "us", "is", "ics")


class Matches(NamedTuple):
    start: np.ndarray
    length: np.ndarray
    phrase: np.ndarray


class TitleWords(NamedTuple):
    documents: np.ndarray
    offsets: np.ndarray
    spellings: list[tuple[str, str]]

    @classmethod
    def of(cls, text: Text, documents: np.ndarray) -> Self:
        # Taking from all the titles would first join all their chunks.
        titles = text.titles[documents[0] : documents[-1] + 1].take(documents - documents[0])
        tokenized = text.tokenized([title.replace("_", " ") for title in titles.to_pylist()])
        offsets = np.cumsum([0, *map(len, tokenized)], dtype=np.int64)
        return cls(documents, offsets, _both_cases(text, list(chain.from_iterable(tokenized))))


def _both_cases(text: Text, forms: list[str]) -> list[tuple[str, str]]:
    return list(zip(text.cased(forms), text.folded(forms), strict=True))


def wordings(text: Text, names: Sequence[str]) -> list[Wording]:
    tokenized = text.tokenized(names)
    distinct = list(set(chain.from_iterable(tokenized)))
    folded = dict(zip(distinct, text.folded(distinct), strict=True))
    capitals = [token for token in distinct if _is_acronym(token, folded[token], text)]
    spelled = folded | dict(zip(capitals, text.cased(capitals), strict=True))
    return [
        tuple(map((folded if is_shouted(name, tokens) else spelled).__getitem__, tokens))
        for name, tokens in zip(names, tokenized, strict=True)
    ]


def _is_acronym(token: str, folded: str, text: Text) -> bool:
    if len(token) == 1:
        # "N-gram" is also written "n-gram", but "A* search" is not "a search".
        return token.isupper() and folded in text.function_words
    stem = token.removesuffix("s").rstrip("'’")
    return stem.isupper() and len(stem) > 1


def is_shouted(name: str, tokens: Sequence[str]) -> bool:
    """Whether it is in capitals, yet too long for an acronym."""
    return name.isupper() and sum(map(str.isalpha, name)) > _LONGEST_ACRONYM + (len(tokens) == 1)


class Phrases:
    """Every sequence of spellings that some wording can take, in one trie."""

    def __init__(self, text: Text, wordings: Sequence[Wording]) -> None:
        self._text = text
        slots = [self._slots(wording) for wording in wordings]
        forms = {slot: self._forms(*slot) for slot in set(chain.from_iterable(slots))}
        exact = set(chain.from_iterable(wordings))
        self._number_spellings(exact, list(chain.from_iterable(forms.values())))
        usable = {slot: self._usable(forms[slot]) for slot in forms}
        readings: dict[Wording, list[int]] = defaultdict(list)
        for number, wording in enumerate(slots):
            variants = product(*map(usable.__getitem__, wording))
            for phrase in islice(variants, _MOST_VARIANTS if wording else 0):
                readings[phrase].append(number)
        self.phrases: list[Wording] = list(readings)
        self.readings = list(readings.values())
        """For each phrase, the wordings that it is a form of."""
        self._build_trie()

    def find(self, documents: range) -> Matches:
        """The longest matches in a run of documents, never across sentences."""
        text = self._text
        bounds = text.document_offsets[[documents.start, documents.stop]]
        first, last = np.searchsorted(text.sentence_offsets, bounds)
        sentences = text.sentence_offsets[first : last + 1]
        return self._run(text.tokens, sentences, self._symbol_of, self._can_begin)

    def find_in_titles(self, titles: TitleWords) -> tuple[np.ndarray, np.ndarray]:
        """The document and the phrase of each match."""
        tokens, offsets = np.array(self._symbols_of(titles.spellings), np.int32), titles.offsets
        # Read-only like the corpus's arrays, or Numba would compile the kernel a second time.
        tokens.flags.writeable = offsets.flags.writeable = False
        roots = self._trie[0]
        found = self._run(tokens, offsets, np.arange(len(roots), dtype=np.int32), roots > 0)
        return titles.documents[offsets.searchsorted(found.start, side="right") - 1], found.phrase

    def _run(
        self, tokens: np.ndarray, sentences: np.ndarray, symbol_of: np.ndarray, begins: np.ndarray
    ) -> Matches:
        room = int(sentences[-1] - sentences[0]) if self.phrases else 0
        found = [np.empty(room, kind) for kind in (np.int64, np.int32, np.int32)]
        sifted = np.empty(STRETCH + 1, np.int64)
        count = room and find_phrases(
            tokens, sentences, symbol_of, begins, self._trie, sifted, *found
        )
        return Matches(*(column[:count] for column in found))

    def _slots(self, wording: Wording) -> list[tuple[str, _Role]]:
        if len(wording) < 2:
            return [(token, "alone") for token in wording]
        if not self._text.is_english:
            return [(token, "inflected") for token in wording]
        # Only the head changes in English: "random walks", "degrees of freedom".
        slots: list[tuple[str, _Role]] = [
            (token, "inflected" if following in english.PREPOSITIONS else "fixed")
            for token, following in pairwise(wording)
        ]
        return [*slots, (wording[-1], "inflected")]

    def _forms(self, token: str, role: _Role) -> list[str]:
        text = self._text
        is_grammar = role != "alone" and token in text.function_words
        if role == "fixed" or is_grammar or len(token) == 1 or token.isdigit():
            return [token]
        if token != token.lower():
            acronym = token.removesuffix("s").removesuffix("'")
            return [token, acronym, acronym + "s", acronym + "'s"]
        forms = plurals(token, text.language)
        # Alone, a title is seldom a plural, and "India" is not one of "indium".
        if role != "alone" or (token.endswith("s") and not token.endswith(_NOT_PLURAL)):
            forms += singulars(token, text.language)
        if text.is_english:
            forms.append(token + "'s")
        return [token, *(form for form in forms if form not in text.function_words)]

    def _number_spellings(self, exact: set[str], wanted: list[str]) -> None:
        """Give a symbol to each wanted spelling, and each surface form its symbol, or 0."""
        text = self._text
        acronyms = [spelling for spelling in wanted if spelling != spelling.lower()]
        self._acronyms = defaultdict(list)
        for acronym, folded in zip(acronyms, text.folded(acronyms), strict=True):
            self._acronyms[folded].append(acronym)
        wanted = list(dict.fromkeys([*self._acronyms, *wanted]))
        self._symbols = {spelling: number for number, spelling in enumerate(wanted, 1)}
        self._symbol_of = symbol_of = text.numbered(wanted) + 1
        alike = np.flatnonzero((symbol_of > 0) & (symbol_of <= len(self._acronyms)))
        forms = text.surfaces["form"].take(alike).to_pylist()
        symbol_of[alike] = self._symbols_of(_both_cases(text, forms))
        is_used = np.bincount(symbol_of, minlength=len(wanted) + 1)[1:] > 0
        self._used = exact.union(compress(wanted, is_used.tolist()))

    def _symbols_of(self, spellings: list[tuple[str, str]]) -> list[int]:
        symbol = self._symbols.get
        return [symbol(cased) or symbol(folded, 0) for cased, folded in spellings]

    def _usable(self, forms: list[str]) -> list[str]:
        """Those that occur. A word also matches in capitals, where those have their own symbol."""
        if not self._acronyms.keys().isdisjoint(forms):
            forms = forms + [short for form in forms for short in self._acronyms.get(form, ())]
        return list(filter(self._used.__contains__, dict.fromkeys(forms)))

    def _build_trie(self) -> None:
        offsets = np.cumsum([0, *map(len, self.phrases)], dtype=np.int64)
        spellings = chain.from_iterable(self.phrases)
        symbols = np.fromiter(map(self._symbols.__getitem__, spellings), np.int32, offsets[-1])
        # A third full at most, so that a search soon meets an empty slot.
        slots = 2 << int(1.5 * (len(symbols) - len(self.phrases))).bit_length()
        roots = np.zeros(len(self._symbols) + 1, np.int32)
        phrase_of = np.full(len(symbols) + 1, -1, np.int32)
        self._trie = roots, phrase_of, np.zeros(slots, np.int64), np.zeros(slots, np.int32)
        add_phrases(symbols, offsets, self._trie)
        self._can_begin = roots[self._symbol_of] > 0
