"""The direction that all word vectors share, which says nothing about any of them."""

import numpy as np


def centre_of(rows: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """A mean that leans towards common words, since rare ones are many and barely trained."""
    # With one or two words, nothing but their difference would be left.
    if len(rows) <= 2:
        return np.zeros(rows.shape[1], np.float32)
    weights = np.sqrt(counts[: len(rows)] + 1.0)
    return np.asarray((weights / weights.sum()).astype(np.float32) @ rows)
