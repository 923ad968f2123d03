"""What the iterative methods start from: the corpus in chunks, and random weights."""

import math

import numpy as np

from lexmap.corpus.windows import Windows
from lexmap.training.job import Job

_CHUNK_TOKENS = 100_000
_FEWEST_CHUNKS, _SHORTEST_CHUNK = 32, 1000
_CHUNK_WORK = 2e9
"""Products in a chunk, at most: about a fifth of a second, which is how long Ctrl-C waits."""


def training_windows(job: Job, work_per_token: int) -> Windows:
    """The job's corpus in chunks that are quick to finish, and many enough to shuffle."""
    settings = job.settings
    even_share = max(len(job.corpus.tokens) // _FEWEST_CHUNKS, _SHORTEST_CHUNK)
    return Windows(
        job.corpus,
        job.lexicon,
        window=settings.window,
        context=settings.context,
        chunk_tokens=min(_CHUNK_TOKENS, even_share, math.ceil(_CHUNK_WORK / work_per_token)),
        is_fixed=settings.fixed_window,
        sample=settings.sample,
    )


def randomise(vectors: np.ndarray, seed: int, reach: float) -> None:
    """Fill a matrix with uniform numbers within the reach, without a copy of its size."""
    random = np.random.default_rng(seed)
    for block in np.array_split(vectors, 1 + vectors.size // 2**20):
        block[:] = (random.random(block.shape, np.float32) - 0.5) * (2 * reach)
