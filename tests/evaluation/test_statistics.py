import numpy as np
import pytest
from scipy import stats

from lexmap.evaluation import statistics


def test_weights_give_the_spearman_of_the_resampled_items():
    random = np.random.default_rng(0)
    series, truth = random.normal(size=(2, 40)).round(1), random.integers(5, size=40)
    weights = next(statistics.bootstrap(40))[:, :20]
    assert (weights.sum(axis=0) == 40).all()
    expected = [
        [stats.spearmanr(row.repeat(n), truth.repeat(n)).statistic for n in weights.T.astype(int)]
        for row in series
    ]
    np.testing.assert_allclose(statistics.spearman(series, truth, weights), expected, atol=1e-5)


def test_a_constant_has_no_correlation():
    assert np.isnan(statistics.rank_correlation(np.ones(5), np.arange(5.0)))
    assert np.isnan(statistics.pearson(np.ones(5), np.arange(5.0)))


def test_alpha_follows_its_definition():
    random = np.random.default_rng(1)
    ratings = (random.normal(size=(12, 1)) + random.normal(size=(12, 4))).round()
    ratings[random.random(ratings.shape) < 0.3] = np.nan
    units = [unit for row in ratings if len(unit := row[~np.isnan(row)]) > 1]
    pooled = np.concatenate(units)

    def disagreement(values):
        return (np.subtract.outer(values, values) ** 2).sum() / (len(values) - 1)

    expected = 1 - sum(map(disagreement, units)) / disagreement(pooled)
    assert statistics.krippendorff_alpha(ratings) == pytest.approx(expected)
