"""Rated pairs, from a published set or from a sheet that people filled in."""

import re
from dataclasses import dataclass

import numpy as np

from lexmap import progress
from lexmap.errors import LexmapError
from lexmap.evaluation.layout import GAP, Layout, no_ratings, plain, read_layout
from lexmap.files import StrPath
from lexmap.tables import parse_number

_MEAN = re.compile(r"\b(mean|average|avg|median|gold|simlex999)\b")
_RATING = re.compile(r"\b(score|rating|grade|similarity|relatedness|sim|rater|annotator)\b")
_NOT_A_RATING = re.compile(
    r"(pair |item )?(id|no|nr|number|index)|row|pair|item|n|sum|total|unnamed 0|notes|comments?"
    r"|.*\b(sd|std|stdev|stddev|variance|count|freq|frequency|cosine|model|year)\b.*"
)
_RATER = re.compile(r"(rater|annotator|participant|judge|worker)( id| name)?")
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
    header, body = layout.header, layout.body
    names = [plain(cell) for cell in header]
    columns = _read_columns(path, layout, names)
    pairs = list(map(layout.pair, body))
    if all(_PART_OF_SPEECH.search(key) for pair in pairs for key in pair):  # MEN's lemma form
        pairs = [(first[:-2], second[:-2]) for first, second in pairs]
    mean, rated_by = _sort_columns(path, columns, names)
    raters = [header[at] or f"column {at + 1}" for at in rated_by]
    ratings = np.array([columns[at] for at in rated_by]).reshape(-1, len(body)).T
    who = [at for at, name in enumerate(names) if _RATER.fullmatch(name) and at not in columns]
    if who and len(raters) == 1:
        pairs, raters, ratings = _by_rater(pairs, [row[who[0]] for row in body], ratings[:, 0])
    scores = row_means(ratings) if mean is None else columns[mean]
    rated = ~np.isnan(scores)
    pairs = [pair for pair, is_rated in zip(pairs, rated, strict=True) if is_rated]
    return Sheet(pairs, scores[rated], raters, ratings[rated])


def row_means(ratings: np.ndarray) -> np.ndarray:
    """NaN for a row with no rating."""
    with np.errstate(invalid="ignore"):
        return np.nansum(ratings, axis=1) / np.count_nonzero(~np.isnan(ratings), axis=1)


def _read_columns(path: StrPath, layout: Layout, names: list[str]) -> dict[int, np.ndarray]:
    """The numbers in each column that may hold ratings, with NaN for gaps."""
    keys, body, columns = layout.keys, layout.body, {}
    for at, name in enumerate(names):
        if at in keys or _NOT_A_RATING.fullmatch(name):
            continue
        values = np.array([parse_number(row[at]) for row in body], float)
        strays = [r for r, v in zip(body, values, strict=True) if np.isnan(v)]
        strays = [row for row in strays if not GAP.fullmatch(row[at])]
        filled = np.count_nonzero(~np.isnan(values))
        is_numbering = at < min(keys) and len(body) > 2 and (np.diff(values) == 1).all()
        if is_numbering or 3 * filled <= len(strays):
            continue
        # Such as 75 for 7.5, which would decide that pair's rank alone.
        if np.count_nonzero(values <= 10) >= 0.9 * filled:
            strays += [row for row, value in zip(body, values, strict=True) if value > 15]
        if strays and not _RATER.fullmatch(name):
            row = strays[0]
            raise LexmapError(
                f'{path} gives "{row[at]}" for {row[keys[0]]} and {row[keys[1]]}, which is not a '
                "rating like the others; correct it, or leave the cell empty"
            )
        columns[at] = values
    if len(columns) > 1:  # Then a column named just `rater` says who gave the row's rating.
        columns = {at: values for at, values in columns.items() if not _RATER.fullmatch(names[at])}
    if not columns:
        raise no_ratings(path)
    return columns


def _sort_columns(
    path: StrPath, columns: dict[int, np.ndarray], names: list[str]
) -> tuple[int | None, list[int]]:
    """The column that holds the mean, if there is one, and those that hold single raters."""
    first, *later = columns
    for at in sorted(columns, key=lambda at: not _MEAN.search(names[at])):
        others = [other for other in columns if other != at]
        may_be_mean = len(others) > 1 and (_MEAN.search(names[at]) or not _is_in_steps(columns[at]))
        if may_be_mean and _is_mean(columns[at], [columns[other] for other in others]):
            return at, others
        if _MEAN.search(names[at]):
            return at, []
    # Rare Words: a mean, and then ratings by people who differ from row to row.
    is_finer = not _is_in_steps(columns[first]) and all(_is_in_steps(columns[at]) for at in later)
    if len(later) > 4 and is_finer and not any(names):
        return first, []
    tops = {at: np.nanmax(np.abs(values)) for at, values in columns.items()}
    chosen = next((at for at in columns if _RATING.search(names[at])), None)
    scale = tops[first if chosen is None else chosen]
    alike = [at for at in columns if scale / 4 <= tops[at] <= scale * 4]
    if chosen is None and len(alike) < len(columns):
        raise LexmapError(
            f"{path} has columns of numbers on different scales; "
            'put "rating" in the header of each that holds ratings'
        )
    for at in sorted(columns.keys() - alike):
        progress.warn(f"column {at + 1} of {path} is left out, as it is not on the ratings' scale")
    return None, alike


def _is_mean(values: np.ndarray, others: list[np.ndarray]) -> bool:
    return np.allclose(values, row_means(np.array(others).T), rtol=0, atol=0.051, equal_nan=True)


def _is_in_steps(values: np.ndarray) -> bool:
    """Whether all are whole or half points, as a person gives them."""
    return not np.nansum(values * 2 % 1)


def _by_rater(
    pairs: list[tuple[str, str]], raters: list[str], values: np.ndarray
) -> tuple[list[tuple[str, str]], list[str], np.ndarray]:
    """From a row for each rating to a row for each pair."""
    row_of = {pair: row for row, pair in enumerate(dict.fromkeys(pairs))}
    column_of = {rater: column for column, rater in enumerate(dict.fromkeys(raters))}
    ratings = np.full((len(row_of), len(column_of)), np.nan)
    ratings[[row_of[pair] for pair in pairs], [column_of[rater] for rater in raters]] = values
    return list(row_of), list(column_of), ratings
