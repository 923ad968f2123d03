"""From what a method has learned to the Model that every method returns."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from lexmap.model.model import Model
from lexmap.training.job import Fit, Job


def assemble(job: Job, fit: Fit, recipe: Mapping[str, Any]) -> Model:
    corpus, spaces = job.corpus, dict(fit.spaces)
    if "context" in spaces:
        spaces = {"combined": _combine(spaces["input"], spaces["context"]), **spaces}
    topics = [topic for topic in corpus.topics if topic.is_found]
    if topics:
        placed = _place_topics(job, fit, spaces)
        spaces = {name: np.vstack([rows, placed[name]]) for name, rows in spaces.items()}
    mentions = np.array([topic.mentions for topic in topics], np.int64)
    return Model(
        words=job.lexicon.words,
        counts=np.append(job.lexicon.counts, mentions),
        spaces={name: np.ascontiguousarray(rows) for name, rows in spaces.items()},
        space=job.settings.vectors,
        topics=topics,
        missing_topics=[topic for topic in corpus.topics if not topic.is_found],
        analyser=corpus.analyser,
        subwords=fit.subwords,
        recipe=recipe,
        details={"options": job.settings.shown(), **fit.details},
    )


def _combine(inputs: np.ndarray, contexts: np.ndarray) -> np.ndarray:
    """The sum has less noise than either. Its mean says nothing but that a word is a word."""
    combined = inputs + contexts
    if len(combined) > 2:
        combined -= combined.mean(axis=0, dtype=np.float64).astype(np.float32)
    return combined


def _place_topics(job: Job, fit: Fit, spaces: Mapping[str, np.ndarray]) -> Mapping[str, np.ndarray]:
    if fit.topic_vectors is not None:
        return dict.fromkeys(spaces, fit.topic_vectors)
    from lexmap.training.topic_vectors import place_topics

    return place_topics(job.corpus, job.lexicon, spaces)
