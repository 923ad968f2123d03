import numpy as np
import pytest

from lexmap.model import nearest as search
from lexmap.model.nearest import nearest, unit


@pytest.mark.parametrize(("queries", "k"), [(1, 1), (3, 10), (40, 7), (40, 600)])
def test_agrees_with_sorting_every_score(monkeypatch, queries, k):
    monkeypatch.setattr(search, "_SCORES_AT_ONCE", 200)
    monkeypatch.setattr(search, "_QUERIES_AT_ONCE", 16)
    random = np.random.default_rng(k)
    vectors = random.normal(size=(500, 8)).astype(np.float32)
    exclude = np.c_[np.arange(queries), random.integers(-1, 500, queries)]
    rows, scores = nearest(vectors[:queries], vectors, k, exclude=exclude)
    cosines = unit(vectors[:queries]) @ unit(vectors).T
    for query in range(queries):
        allowed = np.setdiff1d(np.arange(500), exclude[query])
        found = rows[query][rows[query] >= 0]
        expected = np.sort(cosines[query, allowed])[::-1][:k]
        assert set(found) <= set(allowed)
        assert len(set(found)) == len(expected)
        np.testing.assert_allclose(cosines[query, found], expected, atol=1e-6)
        np.testing.assert_allclose(scores[query, : len(found)], expected, atol=1e-6)


def test_ties_go_to_the_commoner_key_and_zero_vectors_score_zero():
    vectors = np.array([[0, 0], [1, 0], [2, 0], [4, 0], [-1, 0]], np.float32)
    rows, scores = nearest(np.array([[1.0, 0], [0, 0]]), vectors, 4)
    assert rows.tolist() == [[1, 2, 3, 0], [0, 1, 2, 3]]
    assert scores.tolist() == [[1, 1, 1, 0], [0, 0, 0, 0]]
