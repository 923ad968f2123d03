"""Learning from the prerequisites that a teacher has confirmed or rejected."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit

from lexmap import progress
from lexmap.errors import LexmapError
from lexmap.hierarchy.graphs import make_graph
from lexmap.hierarchy.hierarchy import names_of
from lexmap.hierarchy.options import HierarchyOptions
from lexmap.hierarchy.pairs import read_ordered_pairs
from lexmap.hierarchy.ranking import Pool, terms
from lexmap.topics.topic import Topic

_FAINTEST_VOTE = 0.01
_MOST_EXAMPLES = 2000


class Labels(NamedTuple):
    """Graphs from topics to prerequisites."""

    confirmed: sparse.csr_array
    rejected: sparse.csr_array

    def among(self, topics: Sequence[int]) -> "Labels":
        return Labels(*(graph[topics][:, topics] for graph in self))


def read_labels(options: HierarchyOptions, topics: Sequence[Topic]) -> Labels:
    size, path = len(topics), options.labels
    if path is None:
        return Labels(sparse.csr_array((size, size)), sparse.csr_array((size, size)))
    pairs, names = read_ordered_pairs(path, options.edges), names_of(topics)
    rows = np.array([-1 if (row := names.find(name)) is None else row for name in pairs.names])
    ends = np.stack([rows[pairs.topics], rows[pairs.prerequisites]])
    is_known = ends.min(axis=0) >= 0
    if unknown := [repr(name) for name, row in zip(pairs.names, rows, strict=True) if row < 0]:
        problem = f"names what is not a topic of the corpus, such as {', '.join(unknown[:3])}"
        if not is_known.any():
            raise LexmapError(f"every row of {path} {problem}; use the names of the topic list")
        progress.warn(f"{path} {problem}; left out {np.sum(~is_known):,} of its rows")
    verdicts = pairs.is_confirmed, ~pairs.is_confirmed
    labels = Labels(*(make_graph(size, *ends[:, is_known & verdict]) for verdict in verdicts))
    for topic, other in zip(*(labels.confirmed * labels.rejected).nonzero(), strict=True):
        raise LexmapError(
            f"{path} says both yes and no to {topics[other].key!r} before {topics[topic].key!r}; "
            "keep one of the rows"
        )
    return labels


def labelled_confidence(pool: Pool, basicness: np.ndarray, labels: Labels) -> np.ndarray:
    """A logistic regression on the reviewed topics, which starts from the unlabelled weights.

    No feature of a topic sees that topic's own labels, as the other topics have none.
    """
    confirmed, rejected = labels
    size, width = pool.candidates.shape
    rows = np.repeat(np.arange(size), width)

    def pooled(graph: sparse.csr_array) -> np.ndarray:
        graph.sort_indices()
        return graph[rows, pool.candidates.ravel()].reshape(size, width).astype(np.float32)

    def vote(voters: sparse.csr_array, graph: sparse.csr_array) -> np.ndarray:
        shares = pooled(voters @ graph) / (voters @ is_reviewed).clip(1e-9)[:, None]
        return np.log1p(shares / _FAINTEST_VOTE, dtype=np.float32)

    is_reviewed = (confirmed + rejected).sum(axis=1) > 0
    is_right = pooled(confirmed)
    nearness = np.exp(pool.relatedness).ravel()
    neighbours = sparse.csr_array((nearness, (rows, pool.candidates.ravel())), (size, size))
    own = terms(pool, basicness)
    learned = [
        np.log1p(confirmed.sum(axis=0)[pool.candidates] - is_right, dtype=np.float32),
        vote(neighbours, confirmed),
        vote(neighbours, rejected),
        # What a topic's dependants need, it often needs too.
        vote(confirmed.T.tocsr(), confirmed),
        pooled(confirmed.T.tocsr()),
    ]
    features = [*own, *learned, np.ones_like(is_right)]
    # Before any label, a topic's candidates share about one prerequisite.
    offset = -np.log(np.mean(np.exp(sum(own)).sum(axis=1)))
    prior = np.array([1] * len(own) + [0] * len(learned) + [offset])
    examples = np.flatnonzero(is_reviewed)
    examples = examples[:: len(examples) // _MOST_EXAMPLES + 1]
    table = np.column_stack([feature[examples].ravel() for feature in features])
    weights = _regress(table, is_right[examples].ravel(), prior).astype(np.float32)
    return expit(sum(weight * feature for weight, feature in zip(weights, features, strict=True)))


def _regress(features: np.ndarray, outcomes: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """The likeliest weights, each with a standard normal prior around the given one."""
    from scipy.optimize import minimize

    def cost(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits, change = features @ weights, weights - prior
        loss = np.sum(np.logaddexp(0, logits) - outcomes * logits) + change @ change / 2
        return loss, (expit(logits) - outcomes) @ features + change

    features = features.astype(np.float64)
    return minimize(cost, prior, jac=True, method="L-BFGS-B").x
