"""Rated pairs, from a published set or from a sheet that people filled in."""

import re
from dataclasses import dataclass
from itertools import compress

import numpy as np

from lexmap.evaluation.columns import WHO, mean_and_raters, rating_columns
from lexmap.evaluation.layout import read_layout
from lexmap.evaluation.statistics import row_means
from lexmap.files import StrPath

_PART_OF_SPEECH = re.compile(r"-[nvj]$")


@dataclass(frozen=True)
class Sheet:
    pairs: list[tuple[str, str]]
    """Those with a rating."""
    scores: np.ndarray
    """The mean rating of each."""
    raters: list[str]
    ratings: np.ndarray
    """A column for each rater, with NaN for a pair that the rater skipped."""


def read_sheet(path: StrPath) -> Sheet:
    layout = read_layout(path)
    body, columns = layout.body, rating_columns(layout)
    pairs = list(map(layout.pair, body))
    if all(_PART_OF_SPEECH.search(key) for pair in pairs for key in pair):  # MEN's lemma form
        pairs = [(first[:-2], second[:-2]) for first, second in pairs]
    mean, rated_by = mean_and_raters(layout, columns)
    raters = [layout.header[at] or f"column {at + 1}" for at in rated_by]
    ratings = np.array([columns[at] for at in rated_by]).reshape(-1, len(body)).T
    who = [at for at, name in enumerate(layout.names) if WHO.fullmatch(name)]
    if who and who[0] not in (*columns, *layout.keys) and len(raters) == 1:
        pairs, raters, ratings = _by_rater(pairs, [row[who[0]] for row in body], ratings[:, 0])
    scores = row_means(ratings) if mean is None else columns[mean]
    is_rated = ~np.isnan(scores)
    return Sheet(list(compress(pairs, is_rated)), scores[is_rated], raters, ratings[is_rated])


def _by_rater(
    pairs: list[tuple[str, str]], raters: list[str], values: np.ndarray
) -> tuple[list[tuple[str, str]], list[str], np.ndarray]:
    """From a row for each rating to a row for each pair."""
    row_of = {pair: row for row, pair in enumerate(dict.fromkeys(pairs))}
    column_of = {rater: column for column, rater in enumerate(dict.fromkeys(raters))}
    ratings = np.full((len(row_of), len(column_of)), np.nan)
    ratings[[row_of[pair] for pair in pairs], [column_of[rater] for rater in raters]] = values
    return list(row_of), list(column_of), ratings
