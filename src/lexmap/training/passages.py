"""The runs of text that LSA and LDA take as their documents."""

import numpy as np

from lexmap.arrays import sorted_set
from lexmap.corpus.corpus import Corpus

_PASSAGE_TOKENS = 300
_ENOUGH_DOCUMENTS = 100
_ENOUGH_PASSAGES = 1000
_SHORTEST_PASSAGE = 10
_LONG_SENTENCE = 50


def passage_offsets(corpus: Corpus) -> np.ndarray:
    """Where each passage starts, and then the number of tokens.

    Long documents are cut, at the start of a sentence if one is near. These methods learn only
    from how passages differ, so a short single book is cut more finely.
    """
    documents, sentences = corpus.document_offsets, corpus.sentence_offsets
    lengths = np.diff(documents)
    size = _PASSAGE_TOKENS
    if len(lengths) < _ENOUGH_DOCUMENTS:
        size = int(np.clip(documents[-1] // _ENOUGH_PASSAGES, _SHORTEST_PASSAGE, size))
    pieces = np.maximum(np.rint(lengths / size).astype(np.int64), 1)
    owners = np.repeat(np.arange(len(lengths)), pieces)
    numbers = np.arange(len(owners)) - (np.cumsum(pieces) - pieces)[owners]
    cuts = documents[owners] + numbers * lengths[owners] // pieces[owners]
    following = sentences[np.searchsorted(sentences, cuts)]
    is_near = following - cuts <= max(size, _LONG_SENTENCE)
    return sorted_set(np.where(is_near, following, cuts), documents)
