"""Files of topics and their prerequisites: edges, a teacher's labels, and gold standards."""

from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

import numpy as np

from lexmap import progress
from lexmap.errors import LexmapError
from lexmap.files import StrPath
from lexmap.tables import Rows, parse_number, read_rows

VERDICT_COLUMN = "yes/no"

_TOPIC_NAMES = ("topic", "child", "topics", "children")
_PREREQUISITE_NAMES = ("prerequisite", "parent", "ancestor", "prerequisites", "parents")
_UNORDERED_HEADERS = (("source", "target"), ("from", "to"))
_VERDICT_NAMES = (VERDICT_COLUMN, "label", "verdict", "correct", "confirmed")
_HEADER_ROWS = 50
# Spreadsheets write their booleans in the user's language.
_YES = "yes y true 1 x ok ✓ ✔ ja wahr oui vrai sì sí si vero verdadero sim да כן نعم 是 はい"
_NO = "no n false 0 ✗ ✘ nein nee falsch non faux falso não нет לא لا 否 いいえ"
_VERDICTS = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)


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
    verdict: int | None = None


def read_pairs(path: StrPath, edges: str | None = None, *, otherwise: str | None = None) -> Pairs:
    """`edges` gives the order of the columns. So does `otherwise`, but it gives way to a header."""
    rows = _without_comments(read_rows(path))
    if all(len(row) == 1 for row in rows):
        rows = _without_comments(read_rows(path, " "))
    if not rows:
        raise LexmapError(f"{path} is empty; give a topic and a prerequisite on each line")
    width = max(2, *map(len, rows))
    rows = [row if len(row) == width else row + [""] * (width - len(row)) for row in rows]
    columns, rows = _below_header(path, rows, edges) or _headerless(path, rows, edges or otherwise)
    rows = _complete(path, rows, columns)
    is_confirmed = np.ones(len(rows), bool)
    if (at := columns.verdict) is not None:
        rows = [row for row in rows if row[at].strip("?")]
        is_confirmed = np.array([_verdict(path, row[at]) for row in rows], bool)
    numbers: dict[str, int] = {}
    ends = [numbers.setdefault(row[at], len(numbers)) for row in rows for at in columns[:2]]
    topics, prerequisites = np.array(ends, np.int32).reshape(-1, 2).T
    at = columns.weight
    weights = None if at is None else np.array([_weight(path, row[at]) for row in rows])
    return Pairs(list(numbers), topics, prerequisites, weights, is_confirmed, columns.is_ordered)


def read_ordered_pairs(path: StrPath, edges: str | None, *, otherwise: str | None = None) -> Pairs:
    pairs = read_pairs(path, edges, otherwise=otherwise)
    if not pairs.is_ordered:
        raise LexmapError(
            f"{path} does not say which topic comes first; name its columns prerequisite and topic"
        )
    if not pairs.names:
        raise LexmapError(f"no row of {path} is marked; write yes or no in its last column")
    return pairs


def _without_comments(rows: Rows) -> Rows:
    return [row for row in rows if row[0] != "#" and not row[0].startswith("# ")]


def _below_header(path: StrPath, rows: Rows, edges: str | None) -> tuple[_Columns, Rows] | None:
    for number, row in enumerate(rows[:_HEADER_ROWS]):
        header = [cell.casefold().lstrip("#") for cell in row]
        if columns := _named_columns(path, header, edges):
            below = [other for other in rows[number + 1 :] if other != row]
            verdict = _verdict_column(path, header, below, columns)
            return columns._replace(verdict=verdict), below
    return None


def _headerless(path: StrPath, rows: Rows, edges: str | None) -> tuple[_Columns, Rows]:
    if edges is None:
        raise LexmapError(
            f"{path} does not say which way its edges point; give it a header such as "
            "'prerequisite,topic' or 'child,parent', or use --edges child-parent or parent-child"
        )
    # Margins are empty columns, and a title above the table fills only one cell.
    start = next((number for number, row in enumerate(rows) if sum(map(bool, row)) > 1), 0)
    rows = rows[start:]
    first, second, *more = [at for at in range(len(rows[0])) if any(r[at] for r in rows)] + [0]
    ends = (first, second) if edges == "child-parent" else (second, first)
    is_weighted = len(more) > 1 and any(parse_number(row[more[0]]) is not None for row in rows)
    return _Columns(*ends, weight=more[0] if is_weighted else None), rows


def _named_columns(path: StrPath, header: list[str], edges: str | None) -> _Columns | None:
    weight = header.index("weight") if "weight" in header else None
    if ends := _positions(header, product(_TOPIC_NAMES, _PREREQUISITE_NAMES)):
        if edges and (edges == "child-parent") != (ends[0] < ends[1]):
            raise LexmapError(f"the header of {path} contradicts --edges {edges}; leave that out")
        return _Columns(*ends, weight=weight)
    if ends := _positions(header, _UNORDERED_HEADERS):
        topic, prerequisite = sorted(ends, reverse=edges == "parent-child")
        return _Columns(topic, prerequisite, is_ordered=edges is not None, weight=weight)
    return None


def _positions(header: list[str], choices: Iterable[tuple[str, str]]) -> tuple[int, int] | None:
    for first, second in choices:
        if first in header and second in header:
            return header.index(first), header.index(second)
    return None


def _verdict_column(path: StrPath, header: list[str], rows: Rows, columns: _Columns) -> int | None:
    """The column that holds only yes and no, whatever it is called, or else the one so named."""
    named = [header.index(name) for name in _VERDICT_NAMES if name in header]
    for at in dict.fromkeys([*named, *range(len(header))]):
        if at in (columns.topic, columns.prerequisite, columns.weight):
            continue
        cells = {row[at].casefold() for row in rows} - {""}
        answers = cells & _VERDICTS.keys()
        is_plain = answers - {"0", "1"} and 2 * len(answers) >= len(cells)
        if is_plain or (at in named and (answers or (cells and header[at] == VERDICT_COLUMN))):
            return at
    if VERDICT_COLUMN in header:
        return header.index(VERDICT_COLUMN)
    if {"confidence", "evidence"} <= set(header):
        raise LexmapError(f"{path} holds guesses, but no {VERDICT_COLUMN} column; add and fill it")
    return None


def _complete(path: StrPath, rows: Rows, columns: _Columns) -> Rows:
    """The rows with both names. A root is often listed with an empty parent, and is no loss."""
    topic, prerequisite = columns[:2]
    whole = [row for row in rows if row[topic] and row[prerequisite]]
    if not whole or topic == prerequisite:
        raise LexmapError(f"{path} has no pairs; give a topic and a prerequisite on each line")
    if len(whole) < len(rows):
        lone = {row[topic] or row[prerequisite] for row in rows} - {""}
        if lone := lone - {row[at] for row in whole for at in (topic, prerequisite)}:
            progress.warn(f"{path}: left out {len(lone)} without a partner, such as {min(lone)!r}")
    return whole


def _verdict(path: StrPath, cell: str) -> bool:
    if (verdict := _VERDICTS.get(cell.casefold().rstrip(".!"))) is None:
        raise LexmapError(f"{path} has {cell!r} in its yes/no column; write yes, no or nothing")
    return verdict


def _weight(path: StrPath, cell: str) -> float:
    weight = parse_number(cell) if cell else 1.0
    if weight is None or not 0 <= weight < 1e100:
        raise LexmapError(f"{path} has {cell!r} for a weight; give a number that is not negative")
    return weight
