"""An even sample of a text, as words and word sequences to count."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from lexmap.topics.plurals import singulars
from lexmap.topics.senses import spans_to_positions
from lexmap.topics.text import Text

_SAMPLE_TOKENS = 2_000_000
_RUN_TOKENS = 2000


class Grams(NamedTuple):
    """The uses of the distinct sequences of one length."""

    length: int
    starts: np.ndarray
    gram: np.ndarray
    """Which sequence begins at each start."""
    counts: np.ndarray
    """By sequence."""


@dataclass(frozen=True)
class Sample:
    positions: np.ndarray
    """Of each token in the whole text."""
    forms: list[str]
    form_ids: np.ndarray
    words: list[str]
    """In lower case. A plural counts as its singular."""
    word_of: np.ndarray
    """By form."""
    is_last: np.ndarray
    """Whether each token ends a sentence, or a run of the sample."""

    @classmethod
    def of(cls, text: Text) -> Self:
        size = len(text.tokens)
        runs = np.arange(0, size, max(_RUN_TOKENS, size * _RUN_TOKENS // _SAMPLE_TOKENS))
        lengths = np.minimum(size - runs, _RUN_TOKENS)
        positions = spans_to_positions(runs, lengths)
        sentences = text.sentence_offsets
        is_last = sentences[sentences.searchsorted(positions, side="right")] == positions + 1
        is_last[np.cumsum(lengths) - 1] = True
        tokens = text.tokens[positions]
        is_used = np.bincount(tokens, minlength=len(text.surfaces)) > 0
        forms = text.surfaces["form"].filter(is_used).to_pylist()
        spellings = text.folded(forms)
        known = set(spellings) - text.function_words
        ids: dict[str, int] = {}
        word_of = [ids.setdefault(_singular(s, known, text), len(ids)) for s in spellings]
        form_ids = (np.cumsum(is_used) - 1)[tokens]
        return cls(positions, forms, form_ids, list(ids), np.array(word_of, np.int64), is_last)

    def grams(self, is_first: np.ndarray, is_kept: np.ndarray, longest: int) -> Iterator[Grams]:
        """Sequences within sentences, from the tokens marked as first.

        One that occurs once is extended only from the tokens marked as kept.
        """
        tokens = self.word_of[self.form_ids]
        starts = np.flatnonzero(is_first)
        gram = np.zeros(len(starts), np.int64)
        for length in range(1, longest + 1):
            keys = gram * len(self.words) + tokens[starts + length - 1]
            _, gram, counts = np.unique(keys, return_inverse=True, return_counts=True)
            yield Grams(length, starts, gram, counts)
            goes_on = ~self.is_last[starts + length - 1] & ((counts[gram] > 1) | is_kept[starts])
            starts, gram = starts[goes_on], gram[goes_on]


def _singular(word: str, known: set[str], text: Text) -> str:
    # Other endings, such as those of Italian, would merge words that merely look alike.
    if word.endswith("s") and word in known and not word.endswith(("ss", "us", "is", "ics")):
        return next((form for form in singulars(word, text.language) if form in known), word)
    return word
