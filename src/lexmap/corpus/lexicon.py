"""The words of a corpus, and which surface forms count as each."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from lexmap.text.analyser import Analyser


@dataclass(frozen=True)
class Lexicon:
    words: list[str]
    """Commonest first."""
    counts: np.ndarray
    word_of: np.ndarray
    """For each surface id, its int32 word id, or -1 if it is left out."""

    def trimmed(self, min_count: int, max_vocab: int | None = None) -> "Lexicon":
        size = int(np.count_nonzero(self.counts[:max_vocab] >= min_count))
        word_of = np.where(self.word_of < size, self.word_of, np.int32(-1))
        return Lexicon(self.words[:size], self.counts[:size], word_of)


def analyse(forms: list[str], counts: np.ndarray, analyser: Analyser) -> Lexicon:
    spellings = analyser.spellings(forms)
    totals: Counter[str] = Counter()
    for spelling, count in zip(spellings, counts.tolist(), strict=True):
        if analyser.keeps(spelling):
            totals[spelling] += count
    ids = {word: number for number, (word, _) in enumerate(totals.most_common())}
    return Lexicon(
        list(ids),
        np.array([totals[word] for word in ids], np.int64),
        np.array([ids.get(spelling, -1) for spelling in spellings], np.int32),
    )
