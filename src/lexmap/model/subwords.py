"""Character n-grams, which give a vector to a word that was never seen."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Subwords:
    """fastText's n-gram rows. Buckets that no known word uses are zero, and are not kept."""

    shortest: int
    longest: int
    bucket_count: int
    buckets: np.ndarray
    """The used buckets, sorted."""
    rows: np.ndarray
    """A row for each used bucket. A word's input vector is the mean of its own row and these."""
