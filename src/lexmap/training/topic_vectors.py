"""Topic vectors in the space of the words, whichever method trained those."""

from collections.abc import Mapping

import numpy as np

from lexmap.corpus.corpus import Corpus
from lexmap.corpus.lexicon import Lexicon
from lexmap.corpus.subjects import unit_rows, word_counts
from lexmap.model.nearest import unit


def place_topics(
    corpus: Corpus, lexicon: Lexicon, spaces: Mapping[str, np.ndarray]
) -> Mapping[str, np.ndarray]:
    """A row for each topic that was found, in each space."""
    found = np.array([n for n, topic in enumerate(corpus.topics) if topic.is_found])
    own = np.array([topic.document for topic in corpus.topics])
    offsets, words = corpus.document_offsets, (lexicon.word_of, len(lexicon.words))
    ends = np.where(own >= 0, offsets[own + 1], offsets[own])
    articles = word_counts(corpus.tokens, offsets[own], ends, *words)
    start, length, topic = corpus.mentions
    order = np.argsort(topic, kind="stable")
    ends = np.minimum(start + length + 8, len(corpus.tokens))[order]
    sizes = np.bincount(topic, minlength=len(own))
    contexts = word_counts(corpus.tokens, np.maximum(start - 8, 0)[order], ends, *words, sizes)
    weights = np.log(lexicon.counts.sum() / lexicon.counts + 1).astype(np.float32) ** 2
    for bags in (articles, contexts):
        bags.data = np.sqrt(bags.data) * weights[bags.indices]
    bags = (unit_rows(articles) + unit_rows(contexts))[found]
    return {name: unit(bags @ (unit(rows) - unit(rows).mean(0))) for name, rows in spaces.items()}
