"""Files of topics and their prerequisites: edges, a teacher's labels, and gold standards."""

import re
from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

import numpy as np

from lexmap import progress
from lexmap.errors import LexmapError
from lexmap.files import StrPath
from lexmap.hierarchy.verdicts import read_verdict, refuse_unknown_verdicts, verdict_column
from lexmap.tables import Rows, parse_number, read_rows

_TOPIC_NAMES = ("topic", "child", "concept", "hyponym", "topics", "children")
_LIST_NAMES = ("prerequisites", "parents", "requires")
"""Under these, a cell may name several."""
_PREREQUISITE_NAMES = ("prerequisite", "parent", "ancestor", "hypernym", *_LIST_NAMES)
_UNORDERED_HEADERS = (("source", "target"), ("from", "to"))
_NO_PREREQUISITE = ("-", "–", "—", "none", "n/a", "null")
_HEADER_ROWS = 50


class Pairs(NamedTuple):
    """Rows that a yes/no column leaves open are not among them."""

    names: list[str]
    topics: np.ndarray
    prerequisites: np.ndarray
    """Both are indices in `names`."""
    weights: np.ndarray | None
    is_confirmed: np.ndarray
    is_ordered: bool


class _Columns(NamedTuple):
    topic: int
    prerequisite: int
    is_ordered: bool = True
    weight: int | None = None
    has_lists: bool = False


class _Table(NamedTuple):
    columns: _Columns
    header: list[str]
    rows: Rows


def read_pairs(
    path: StrPath,
    edges: str | None = None,
    *,
    otherwise: str | None = None,
    is_review: bool = False,
) -> Pairs:
    """`edges` gives the order of the columns. So does `otherwise`, but it gives way to a header."""
    rows = _even_rows(path)
    table = _below_header(path, rows, edges) or _headerless(path, rows, edges or otherwise)
    columns, header, rows = table
    used = columns.topic, columns.prerequisite, columns.weight
    spare = [at for at in range(len(header)) if at not in used]
    verdicts = verdict_column(path, header, rows, spare)
    if is_review and verdicts is None:
        refuse_unknown_verdicts(path, rows, spare)
    unnamed = [at for at in spare if any(header) and not header[at] and at != verdicts]
    if columns.has_lists:
        rows = _one_pair_each(rows, columns, unnamed)
    else:
        _refuse_split_names(path, rows, columns, unnamed)
    rows = _complete(path, rows, columns)
    is_confirmed, weights = np.ones(len(rows), bool), None
    if verdicts is not None:
        rows = [row for row in rows if row[verdicts].strip("?")]
        is_confirmed = np.array([read_verdict(path, row[verdicts]) for row in rows], bool)
    if columns.weight is not None:
        weights = np.array([_weight(path, row[columns.weight]) for row in rows])
        is_confirmed &= weights > 0
    numbers: dict[str, int] = {}
    ends = [numbers.setdefault(row[at], len(numbers)) for row in rows for at in columns[:2]]
    topics, prerequisites = np.array(ends, np.int32).reshape(-1, 2).T
    return Pairs(list(numbers), topics, prerequisites, weights, is_confirmed, columns.is_ordered)


def read_ordered_pairs(
    path: StrPath, edges: str | None, *, otherwise: str | None = None, is_review: bool = False
) -> Pairs:
    pairs = read_pairs(path, edges, otherwise=otherwise, is_review=is_review)
    if not pairs.is_ordered:
        raise LexmapError(
            f"{path} does not say which topic comes first; name its columns prerequisite and topic"
        )
    if not pairs.names:
        raise LexmapError(f"no row of {path} is marked; write yes or no in its last column")
    return pairs


def _even_rows(path: StrPath) -> Rows:
    """The rows without comments, all of one width. Spaces separate names if nothing else does."""
    rows = _without_comments(read_rows(path))
    if all(len(row) == 1 for row in rows):
        rows = _without_comments(read_rows(path, " "))
        has_more_words = (len(row) > 2 and parse_number(row[2]) is None for row in rows[1:])
        if any(has_more_words):
            raise LexmapError(f"{path} has rows of several words; put a comma between the names")
    if not rows:
        raise LexmapError(f"{path} is empty; give a topic and a prerequisite on each line")
    width = max(2, *map(len, rows))
    return [row if len(row) == width else row + [""] * (width - len(row)) for row in rows]


def _without_comments(rows: Rows) -> Rows:
    return [row for row in rows if row[0] != "#" and not row[0].startswith("# ")]


def _below_header(path: StrPath, rows: Rows, edges: str | None) -> _Table | None:
    for number, row in enumerate(rows[:_HEADER_ROWS]):
        header = [cell.casefold().lstrip("#") for cell in row]
        if columns := _named_columns(path, header, edges):
            return _Table(columns, header, [other for other in rows[number + 1 :] if other != row])
    return None


def _headerless(path: StrPath, rows: Rows, edges: str | None) -> _Table:
    if edges is None:
        raise LexmapError(
            f"{path} does not say which way its edges point; give it a header such as "
            "'prerequisite,topic' or 'child,parent', or use --edges child-parent or parent-child"
        )
    # Margins are empty columns, and a title above the table fills only one cell.
    start = next((number for number, row in enumerate(rows) if sum(map(bool, row)) > 1), 0)
    rows = rows[start:]
    filled = [at for at in range(len(rows[0])) if any(row[at] for row in rows)]
    if len(filled) < 2:
        raise _no_pairs(path)
    first, second, *more = filled
    _warn_of_unknown_header(path, rows, first, second)
    ends = (first, second) if edges == "child-parent" else (second, first)
    is_weighted = more and any(parse_number(row[more[0]]) is not None for row in rows)
    columns = _Columns(*ends, weight=more[0] if is_weighted else None)
    return _Table(columns, [""] * len(rows[0]), rows)


def _warn_of_unknown_header(path: StrPath, rows: Rows, first: int, second: int) -> None:
    names = rows[0][first], rows[0][second]
    if len(rows) > 2 and not any(row[first] in names or row[second] in names for row in rows[1:]):
        progress.warn(
            f"{path}: read {names[0]!r} and {names[1]!r} as topics, though no other row has them; "
            "if that is a header, name the columns prerequisite and topic"
        )


def _named_columns(path: StrPath, header: list[str], edges: str | None) -> _Columns | None:
    weight = header.index("weight") if "weight" in header else None
    if ends := _positions(header, product(_TOPIC_NAMES, _PREREQUISITE_NAMES)):
        if edges and (edges == "child-parent") != (ends[0] < ends[1]):
            raise LexmapError(f"the header of {path} contradicts --edges {edges}; leave that out")
        return _Columns(*ends, weight=weight, has_lists=header[ends[1]] in _LIST_NAMES)
    if ends := _positions(header, _UNORDERED_HEADERS):
        topic, prerequisite = sorted(ends, reverse=edges == "parent-child")
        return _Columns(topic, prerequisite, is_ordered=edges is not None, weight=weight)
    return None


def _positions(header: list[str], choices: Iterable[tuple[str, str]]) -> tuple[int, int] | None:
    for first, second in choices:
        if first in header and second in header:
            return header.index(first), header.index(second)
    return None


def _one_pair_each(rows: Rows, columns: _Columns, unnamed: list[int]) -> Rows:
    """A row for each name in a list, which may run on into the unnamed columns."""
    at, topics = columns.prerequisite, {row[columns.topic] for row in rows}

    def names_in(cell: str) -> list[str]:
        # A topic's own name may hold a comma.
        if cell in topics:
            return [cell]
        parts = re.split(r"[;|\n]", cell)
        return parts if len(parts) > 1 else cell.split(",")

    return [
        [*row[:at], name.strip(), *row[at + 1 :]]
        for row in rows
        for column in (at, *(later for later in unnamed if later > at))
        for name in names_in(row[column])
    ]


def _refuse_split_names(path: StrPath, rows: Rows, columns: _Columns, unnamed: list[int]) -> None:
    """A comma in a name pushes the next name out of its column."""
    strays = {row[at] for at in unnamed for row in rows} - {""}
    if strays and (names := strays & {row[at] for row in rows for at in columns[:2]}):
        raise LexmapError(
            f"{path} has the topic {min(names)!r} in a column without a name; "
            "give one pair on each line, with quotes around a name that has a comma"
        )


def _complete(path: StrPath, rows: Rows, columns: _Columns) -> Rows:
    """The rows with both names. A root is often listed with an empty parent, and is no loss."""
    topic, prerequisite = columns[:2]
    blanks = {"", *_NO_PREREQUISITE} - {row[topic].casefold() for row in rows if row[topic]}
    whole = [row for row in rows if row[topic] and row[prerequisite].casefold() not in blanks]
    if not whole:
        raise _no_pairs(path)
    if len(whole) < len(rows):
        lone = {row[topic] or row[prerequisite] for row in rows} - {""}
        if lone := lone - {row[at] for row in whole for at in (topic, prerequisite)}:
            progress.warn(f"{path}: left out {len(lone)} without a partner, such as {min(lone)!r}")
    return whole


def _no_pairs(path: StrPath) -> LexmapError:
    return LexmapError(f"{path} has no pairs; give a topic and a prerequisite on each line")


def _weight(path: StrPath, cell: str) -> float:
    weight = parse_number(cell) if cell else 1.0
    if weight is None or not 0 <= weight < 1e100:
        raise LexmapError(f"{path} has {cell!r} for a weight; give a number that is not negative")
    return weight
