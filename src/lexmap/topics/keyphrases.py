"""The phrases of a text that are likeliest to be its topics.

A good one is used often, as a whole and in many settings, clumps where it is discussed, and may
stand in a heading or be given an acronym.
"""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lexmap.topics import english
from lexmap.topics.sample import Grams, Sample
from lexmap.topics.text import PASSAGE_TOKENS, Text, spread

_LONGEST = 5
_EXAMPLES = 12
_TITLES = 20_000
_PHRASE_BONUS, _HEADING_BONUS, _ACRONYM_BONUS = 4.0, 2.0, 2.0


class KeyPhrase(NamedTuple):
    score: float
    forms: tuple[str, ...]
    """Its tokens, as they are usually written."""
    positions: np.ndarray
    """Of some of its uses."""
    acronym: str
    """What may be defined as short for it."""


def key_phrases(
    text: Text, heading_starts: np.ndarray, heading_lengths: np.ndarray, limit: int
) -> list[KeyPhrase]:
    """The best, first."""
    ranking = _Ranking(text, Sample.of(text), heading_starts, heading_lengths)
    return sorted(ranking.best(limit), key=lambda phrase: -phrase.score)[:limit]


class _Ranking:
    def __init__(self, text: Text, sample: Sample, starts: np.ndarray, lengths: np.ndarray) -> None:
        self._text, self._sample = text, sample
        self._tokens = tokens = sample.word_of[sample.form_ids]
        words = sample.words
        self._is_grammar = np.array([word in text.function_words for word in words], bool)
        self._is_verb = np.array([text.is_english and english.is_verb(w) for w in words], bool)
        self._is_general = np.array([text.is_general(word) for word in words], bool)
        self._is_word = np.array(list(map(_is_word, words)), bool)
        self._is_letter = np.array([len(word) == 1 and word.isalpha() for word in words], bool)
        self._is_joint = self._is_grammar
        if text.is_english:
            self._is_joint = np.array([word in ("of", "to") for word in words], bool)
        self._is_lower = np.array([form == form.lower() for form in sample.forms], bool)
        self._is_break = (self._is_grammar | self._is_verb | ~self._is_word)[tokens]
        self._headings = self._heading_lengths(starts, lengths)
        self._titles = self._title_grams()
        self._acronyms = self._definitions()
        self._is_short = np.zeros(len(words), bool)
        self._is_short[[tokens[start + length] for start, length in self._acronyms]] = True
        self._word_counts = np.bincount(tokens, minlength=len(words))

    def best(self, limit: int) -> Iterator[KeyPhrase]:
        """Up to `limit` of each length."""
        is_kept = self._headings > 0
        is_kept[[start for start, _ in self._acronyms]] = True
        can_start = ~self._is_grammar & (self._is_word | self._is_letter)
        for grams in self._sample.grams(can_start[self._tokens], is_kept, _LONGEST):
            if not len(grams.starts):
                return
            acronyms = self._acronyms_of(grams)
            scores = self._scores(grams, acronyms)
            chosen = np.argsort(-scores, kind="stable")[:limit]
            uses = np.flatnonzero(np.isin(grams.gram, chosen[scores[chosen] > 0]))
            uses = uses[np.argsort(grams.gram[uses], kind="stable")]
            numbers, firsts = np.unique(grams.gram[uses], return_index=True)
            for gram, own in zip(numbers.tolist(), np.split(uses, firsts[1:]), strict=False):
                forms, positions = self._usual_forms(grams.starts[own], grams.length)
                acronym = self._sample.forms[acronyms[gram]] if gram in acronyms else ""
                yield KeyPhrase(scores[gram], forms, positions, acronym)

    def _scores(self, grams: Grams, acronyms: dict[int, int]) -> np.ndarray:
        length, starts, gram, counts = grams
        example = np.empty(len(counts), np.int64)
        example[gram] = starts
        words = self._tokens[example[:, None] + np.arange(length)]
        headed = np.bincount(gram, self._headings[starts] == length, len(counts))
        if titles := self._titles.get(length):
            likely = np.flatnonzero(np.isin(words[:, 0], [title[0] for title in titles]))
            headed[likely] += [tuple(row) in titles for row in words[likely].tolist()]
        is_defined = np.zeros(len(counts), bool)
        is_defined[list(acronyms)] = True
        settings = self._settings(grams)
        is_attested = (settings >= 2 + (len(self._tokens) > 50_000)) | (headed > 0) | is_defined
        for number, form in acronyms.items():
            settings[number] += np.sqrt(self._word_counts[self._sample.word_of[form]])
        passages = len(self._tokens) // PASSAGE_TOKENS + 1
        _, evenness = spread(gram, starts // PASSAGE_TOKENS, len(counts), passages)
        lower = np.bincount(gram, self._is_lower[self._sample.form_ids[starts + length - 1]])
        scores = np.maximum(settings, 1) ** 0.7 * (1 + _HEADING_BONUS * np.log1p(headed))
        scores *= 1 + _ACRONYM_BONUS * is_defined
        scores *= 0.5 + 0.5 * (lower > 0)
        if length == 1:
            scores *= np.clip(1 - evenness, 0.05, 1) ** 2 * 2
        else:
            scores *= _PHRASE_BONUS * self._cohesion(words, counts)
        return scores * is_attested * self._is_well_formed(words)

    def _is_well_formed(self, words: np.ndarray) -> np.ndarray:
        first, last, inner = words[:, 0], words[:, -1], words[:, 1:-1]
        is_content = self._is_word & ~self._is_grammar
        is_formed = is_content[last] & ~self._is_verb[last] & ~self._is_verb[first]
        is_formed &= (is_content | self._is_joint)[inner].all(axis=1)
        if words.shape[1] == 1:
            return np.asarray(is_formed & ~self._is_general[first] & ~self._is_short[first])
        return np.asarray(is_formed & (first != last) & ~self._is_short[last])

    def _settings(self, grams: Grams) -> np.ndarray:
        """In how many different settings each stands whole: not as part of a longer phrase."""
        length, starts, gram, counts = grams
        is_last, size = self._sample.is_last, len(self._tokens)
        ends = starts + length
        is_opened = is_last[starts - 1] | self._is_break[starts - 1]
        is_closed = is_last[ends - 1] | self._is_break[ends % size]
        whole = np.flatnonzero(is_opened & is_closed)
        variety = []
        # A footer or a formula that is repeated word for word has one setting.
        for near, far in ((starts - 1, starts - 2), (ends, ends + 1)):
            around = self._tokens[near[whole] % size] * 1_000_003 + self._tokens[far[whole] % size]
            distinct = np.unique((gram[whole] << 32) + around % (1 << 32)) >> 32
            variety.append(np.bincount(distinct, minlength=len(counts)))
        return np.asarray(np.minimum(*variety) * np.sqrt(variety[0] / counts), np.float64)

    def _cohesion(self, words: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """From 0 to 1: how much of its rarest word's use a phrase accounts for."""
        rarest = self._word_counts[words].min(axis=1)
        is_vague = (self._is_general | self._is_grammar)[words]
        return np.asarray((counts / rarest) ** 0.35 * 0.7 ** is_vague.sum(axis=1))

    def _heading_lengths(self, starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """For each token that begins a heading, after any number or article, its length."""
        positions = self._sample.positions
        at = positions.searchsorted(starts).clip(max=len(positions) - 1)
        is_sampled = (positions[at] == starts) & (at + lengths <= len(positions)) & (lengths > 0)
        at, lengths = at[is_sampled], lengths[is_sampled]
        is_padding = (self._is_grammar | ~(self._is_word | self._is_letter))[self._tokens]
        for _ in range(3):
            skipped = is_padding[at] & (lengths > 1)
            at, lengths = at + skipped, lengths - skipped
        found = np.zeros(len(positions), np.int64)
        found[at] = lengths
        return found

    def _title_grams(self) -> dict[int, set[tuple[int, ...]]]:
        text, sample = self._text, self._sample
        ids = dict(zip(text.folded(sample.forms), sample.word_of.tolist(), strict=True))
        titles = text.titles[: 50 * _TITLES].unique()[:_TITLES].to_pylist()
        grams: dict[int, set[tuple[int, ...]]] = {}
        for wording in text.tokenized([title.replace("_", " ") for title in titles]):
            words = [word for word in text.folded(wording) if not word.isdigit()]
            if words and all(word in ids for word in words):
                grams.setdefault(len(words), set()).add(tuple(ids[word] for word in words))
        return grams

    def _definitions(self) -> list[tuple[int, int]]:
        """The start and length of each phrase that is followed by its own initials."""
        forms, form_ids = self._sample.forms, self._sample.form_ids
        shorts = [form.removesuffix("s") for form in forms]
        is_short = np.array([2 <= len(s) <= 6 and s.isupper() and s.isalpha() for s in shorts])
        places = np.flatnonzero(is_short[form_ids])
        initials = np.array([ord(form[0].lower()[0]) for form in forms])[form_ids]
        firsts = places[:, None] - np.arange(2, _LONGEST + 1)
        is_likely = (firsts >= 0) & (initials[firsts.clip(0)] == initials[places, None])
        found = {}
        for row, column in zip(*np.nonzero(is_likely), strict=True):
            first, place = int(firsts[row, column]), int(places[row])
            words = [forms[form].lower() for form in form_ids[first:place].tolist()]
            short = shorts[form_ids[place]].lower()
            spelled = [w[0] for w in words if w not in self._text.function_words]
            is_whole = not self._sample.is_last[first:place].any() and short not in words
            if is_whole and short in ("".join(spelled), "".join(word[0] for word in words)):
                found[first, place - first] = None
        return list(found)

    def _acronyms_of(self, grams: Grams) -> dict[int, int]:
        """The form that follows each sequence of one length as its acronym."""
        starts = np.array([s for s, length in self._acronyms if length == grams.length], np.int64)
        at = np.flatnonzero(np.isin(grams.starts, starts))
        forms = self._sample.form_ids[grams.starts[at] + grams.length]
        return dict(zip(grams.gram[at].tolist(), forms.tolist(), strict=True))

    def _usual_forms(self, starts: np.ndarray, length: int) -> tuple[tuple[str, ...], np.ndarray]:
        """As running text writes it, rather than headings, and in the singular if it has one."""
        sample = self._sample
        starts = starts[:: len(starts) // 200 + 1]
        rows = sample.form_ids[starts[:, None] + np.arange(length)]
        uses = list(map(tuple, rows.tolist()))

        def merit(counted: tuple[tuple[int, ...], int]) -> float:
            ids, count = counted
            is_singular = len(sample.forms[ids[-1]]) == len(sample.words[sample.word_of[ids[-1]]])
            return count * (1 + 3 * self._is_lower[ids[-1]]) * (1 + 5 * is_singular)

        usual = max(Counter(uses).items(), key=merit)[0]
        own = starts[[use == usual for use in uses]]
        positions = sample.positions[own[:: len(own) // _EXAMPLES + 1]]
        return tuple(sample.forms[form] for form in usual), positions


def _is_word(word: str) -> bool:
    """Not a number, a letter, a piece of a formula or a name from code."""
    letters = sum(not character.isdigit() for character in word)
    is_long = letters > 2 or (letters == 2 and len(word) == 2) or word > "\u2e80"
    return is_long and word[0].isalpha() and not {"_", "."} & set(word) and len(word) < 40
