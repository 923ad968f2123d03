"""Which columns of a table of pairs hold people's ratings, and which hold bookkeeping."""

import re
from typing import TypeAlias

import numpy as np

from lexmap import progress
from lexmap.errors import LexmapError
from lexmap.evaluation.layout import GAP, Layout, no_ratings
from lexmap.evaluation.statistics import row_means
from lexmap.tables import parse_number

Columns: TypeAlias = dict[int, np.ndarray]
"""The numbers of each column by its place, with NaN for gaps."""

WHO = re.compile(r"(rater|annotator|participant|judge|worker|respondent)( id| name)?|name")
"""A column that says who gave the row's rating."""

_MEAN = re.compile(r"\b(mean|average|avg|median|gold|simlex999)\b")
_BY_PEOPLE = re.compile(r"\b(rating|grade|human|rater|annotator|judge)s?\d*\b")
_BY_PEOPLE_OR_MODEL = re.compile(r"\b(score|similarity|relatedness|sim)\d*\b")
_NOT_A_RATING = re.compile(
    r"(pair |item )?(id|no|nr|number|index) ?[12ab]?|row|pair|item|n|sum|total|unnamed 0"
    r"|notes|comments?|remarks?|diff|difference|range|spread|minimum|maximum|time|seconds"
    r"|.*\b(sd|std|stdev|stddev|variance|count|freq|frequency|cosine|model|year|confidence)\b.*"
)
_USUAL_TOP = 10
"""Of a rating scale."""
_SCALES_APART = 4
"""Raters who share a scale have top ratings within this factor of each other."""
_ROUNDING = 0.051
"""A spreadsheet may save a mean with one decimal."""


def rating_columns(layout: Layout) -> Columns:
    """The columns that may hold ratings or their mean."""
    names, last_key = layout.names, max(layout.keys)
    columns: Columns = {}
    for at, name in enumerate(names):
        is_candidate = at not in layout.keys and not _NOT_A_RATING.fullmatch(name)
        if is_candidate and (values := _read_numbers(layout, at)) is not None:
            columns[at] = values
    unnamed = [at for at in columns if not _is_named(names[at])]
    counts = [at for at in unnamed if _counts_rows(columns[at])]
    columns = _without(columns, [at for at in counts if at < last_key])
    # These are bookkeeping unless nothing else is left. A few ratings can look like a count.
    for doubtful in (
        [at for at in columns if WHO.fullmatch(names[at])],
        [at for at in unnamed if at < last_key],
        counts if len(layout.body) > _USUAL_TOP + 1 else [],
    ):
        columns = _without(columns, doubtful) or columns
    if not columns:
        raise no_ratings(layout.path)
    for at, values in columns.items():
        _refuse_strays(layout, at, values)
    return columns


def mean_and_raters(layout: Layout, columns: Columns) -> tuple[int | None, list[int]]:
    """The column that holds the mean, if there is one, and those that hold single raters."""
    names = layout.names
    columns = _without_summaries(columns, names)
    for at in sorted(columns, key=lambda at: not _MEAN.search(names[at])):
        others = [other for other in columns if other != at]
        is_called_mean = bool(_MEAN.search(names[at]))
        may_be_mean = len(others) > 1 and (is_called_mean or not _is_in_steps(columns[at]))
        if may_be_mean and _agree(columns[at], row_means(_stacked(columns, others))):
            return at, others
        if is_called_mean:
            return at, []
    # Rare Words: a mean, and then ratings by people who differ from row to row.
    first, *later = columns
    is_finer = not _is_in_steps(columns[first]) and _is_in_steps(_stacked(columns, later))
    if len(later) > 4 and is_finer and not any(names):
        return first, []
    return None, _on_one_scale(layout, columns)


def _is_named(name: str) -> bool:
    return any(pattern.search(name) for pattern in (_MEAN, _BY_PEOPLE, _BY_PEOPLE_OR_MODEL))


def _read_numbers(layout: Layout, at: int) -> np.ndarray | None:
    """None for a column that is empty, or three quarters text."""
    cells = [row[at] for row in layout.body]
    values = np.array(list(map(parse_number, cells)), float)
    numbers = np.count_nonzero(~np.isnan(values))
    texts = sum(not GAP.fullmatch(cell) for cell in cells) - numbers
    return values if 3 * numbers > texts else None


def _counts_rows(values: np.ndarray) -> bool:
    """Whether the numbers count the rows in some order, as a rank or a shuffled index does."""
    return len(values) > 2 and bool((np.diff(np.sort(values)) == 1).all())


def _refuse_strays(layout: Layout, at: int, values: np.ndarray) -> None:
    """Text, or a number such as 75 for 7.5, which would decide that pair's rank alone."""
    is_stray = np.isnan(values)
    if np.mean(np.abs(values[~is_stray]) <= _USUAL_TOP) >= 0.9:
        is_stray |= np.abs(values) > 1.5 * _USUAL_TOP
    for row in (layout.body[number] for number in np.flatnonzero(is_stray)):
        if not GAP.fullmatch(row[at]):
            first, second = layout.pair(row)
            raise LexmapError(
                f'{layout.path} gives "{row[at]}" for {first} and {second}, which is not a '
                "rating like the others; correct it, or leave the cell empty"
            )


def _without_summaries(columns: Columns, names: list[str]) -> Columns:
    """Whatever the language of its name, a column computed from those before it is no rater."""
    kept: Columns = {}
    for at, values in columns.items():
        raters = [other for other in kept if not _MEAN.search(names[other])]
        if _is_named(names[at]) or not _is_summary(values, _stacked(kept, raters)):
            kept[at] = values
    return kept


def _is_summary(values: np.ndarray, ratings: np.ndarray) -> bool:
    # On a few rows, or as a copy of another rater, a person may match by chance.
    if len(values) < 8 or not ratings.size or any(_agree(values, rater) for rater in ratings.T):
        return False
    low, high = np.fmin.reduce(ratings, axis=1), np.fmax.reduce(ratings, axis=1)
    summaries = row_means(ratings), np.nansum(ratings, axis=1), low, high, high - low
    is_rated = ~np.isnan(low)
    return any(_agree(values[is_rated], summary[is_rated]) for summary in summaries)


def _on_one_scale(layout: Layout, columns: Columns) -> list[int]:
    """The columns on the scale of the one whose name says most surely that it holds ratings."""
    patterns = _BY_PEOPLE, _BY_PEOPLE_OR_MODEL
    named = [at for pattern in patterns for at in columns if pattern.search(layout.names[at])]
    tops = {at: np.nanmax(np.abs(values)) for at, values in columns.items()}
    scale = tops[[*named, *columns][0]]
    alike = [at for at in columns if scale / _SCALES_APART <= tops[at] <= scale * _SCALES_APART]
    if not named and len(alike) < len(columns):
        raise LexmapError(
            f"{layout.path} has columns of numbers on different scales; "
            'put "rating" in the header of each that holds ratings'
        )
    for at in sorted(columns.keys() - alike):
        progress.warn(
            f"column {at + 1} of {layout.path} is left out, as it is not on the ratings' scale"
        )
    return alike


def _without(columns: Columns, places: list[int]) -> Columns:
    return {at: values for at, values in columns.items() if at not in places}


def _stacked(columns: Columns, places: list[int]) -> np.ndarray:
    return np.array([columns[at] for at in places]).T


def _agree(values: np.ndarray, others: np.ndarray) -> bool:
    return np.allclose(values, others, rtol=0, atol=_ROUNDING, equal_nan=True)


def _is_in_steps(values: np.ndarray) -> bool:
    """Whether all are whole or half points, as a person gives them."""
    return not np.nansum(values * 2 % 1)
