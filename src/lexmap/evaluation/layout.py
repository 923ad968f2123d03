"""Where the header and the two columns of keys lie in a table of rated pairs."""

import csv
import re
from typing import NamedTuple

from lexmap.errors import LexmapError
from lexmap.files import StrPath
from lexmap.tables import Rows, parse_number, read_rows

GAP = re.compile(r"[-–—?.]*|n/?a|nan|none|null|x|#.*[!?a]", re.IGNORECASE)
"""What people and spreadsheets put where there is no rating."""

_FIRST = re.compile(r"(.*?) ?(?:1|\ba)|(?:first|left|source) ?(.*)")
_SECOND = re.compile(r"(.*?) ?(?:2|\bb)|(?:second|right|target) ?(.*)")
# Where several columns have twins, the best first. WikiSRS has its titles as written in `string`.
_KEY_NAMES = ("string", "word", "topic", "term", "concept", "title", "key")
_SAMPLE_ROWS = 200


class Layout(NamedTuple):
    path: StrPath
    header: list[str]
    """Blank if the table has none."""
    keys: tuple[int, int]
    body: Rows
    """The rows with two keys, all as wide as the header."""

    @property
    def names(self) -> list[str]:
        return list(map(_plain, self.header))

    def pair(self, row: list[str]) -> tuple[str, str]:
        return row[self.keys[0]], row[self.keys[1]]


def read_layout(path: StrPath) -> Layout:
    ragged = _read_rows(path)
    width = max(map(len, ragged), default=0)
    rows = [row + [""] * (width - len(row)) for row in ragged]
    head = rows[:_SAMPLE_ROWS]
    start, keys = _find_named_keys(head) or _find_keys(path, rows)
    _refuse_split_numbers(path, ragged, start)
    header = rows[start - 1] if start else [""] * width
    body = [
        row
        for row in rows[start:]
        if row[keys[0]] and row[keys[1]] and row != header and not row[0].startswith("# ")
    ]
    hints = [cell for row in body[:1] for at, cell in enumerate(row) if at not in keys and cell]
    has_hint_row = hints and all(cell[0] in "([" and cell[-1] in ")]" for cell in hints)
    return Layout(path, header, keys, body[1:] if has_hint_row else body)


def no_ratings(path: StrPath) -> LexmapError:
    return LexmapError(
        f"{path} has no rated pairs; each row needs two words or topics and a number, "
        "as in tea,coffee,7.5"
    )


def _plain(name: str) -> str:
    """A column's name in lower case, with single spaces for all punctuation."""
    return " ".join(re.findall(r"[^\W_]+", name.casefold()))


def _read_rows(path: StrPath) -> Rows:
    rows = read_rows(path)
    # Where Excel expects semicolons, it opens a comma-separated sheet as a single column.
    if len(rows) > 1 and all(row[0].count(",") >= 2 for row in rows):
        rows = [[*next(csv.reader([row[0]])), *row[1:]] for row in rows]
    if not any(len(row) > 2 for row in rows):
        rows = [" ".join(row).split() for row in read_rows(path, "\t")]
    return rows


def _find_named_keys(rows: Rows) -> tuple[int, tuple[int, int]] | None:
    """The row after a header with twin names, such as `word1` and `word2`, and their columns."""
    for number, row in enumerate(rows):
        texts = _text_columns(rows[number + 1 :])
        if _is_rated([cell for at, cell in enumerate(row) if cell and at not in texts], row):
            break
        firsts, seconds = (
            {m[1] or m[2] or "": at for at in texts if (m := twin.fullmatch(_plain(row[at])))}
            for twin in (_FIRST, _SECOND)
        )
        if stems := [stem for stem in firsts if stem in seconds]:
            stem = next((name for name in _KEY_NAMES if name in stems), stems[0])
            return number + 1, (firsts[stem], seconds[stem])
    return None


def _is_rated(cells: list[str], row: list[str]) -> bool:
    """Whether a row's cells outside the columns of text are ratings, not names of raters."""
    numbers = [parse_number(cell) for cell in cells]
    are_rater_numbers = len(cells) > 1 and numbers == list(range(1, len(cells) + 1))
    return sum(map(bool, row)) > 2 and bool(cells) and None not in numbers and not are_rater_numbers


def _find_keys(path: StrPath, rows: Rows) -> tuple[int, tuple[int, int]]:
    """The row after the header, or 0 without one, and the two columns of text with the keys."""
    rated = [
        row
        for row in rows[: 10 * _SAMPLE_ROWS]
        if sum(map(bool, row)) > 2 and any(parse_number(cell) is not None for cell in row)
    ]
    if len(texts := _text_columns(rated[:_SAMPLE_ROWS])) < 2:
        raise no_ratings(path)
    first, second = texts[1:3] if _is_label(texts, rated) else texts[:2]
    for number in range(rows.index(rated[0]), -1, -1):
        row = rows[number]
        labels = [c for at, c in enumerate(row) if at not in texts and parse_number(c) is None]
        if row[first] and row[second] and not all(map(GAP.fullmatch, labels)):
            return number + 1, (first, second)
    return 0, (first, second)


def _is_label(texts: list[int], rows: Rows) -> bool:
    """Whether the first of three adjacent text columns only sorts the rows, as a subject does."""
    if texts[:3] != [texts[0] + step for step in range(3)]:
        return False
    label, *keys = (len({row[at] for row in rows}) for at in texts[:3])
    return 2 * label < min(keys)


def _text_columns(rows: Rows) -> list[int]:
    return [
        at
        for at, cells in enumerate(zip(*rows, strict=True))
        if sum(bool(cell) and parse_number(cell) is None for cell in cells) > len(cells) / 2
    ]


def _refuse_split_numbers(path: StrPath, rows: Rows, start: int) -> None:
    """Between commas, 7,5 makes a row longer than the header or, without one, than a plain pair."""
    width = len(rows[start - 1]) if start else min(len(row) for row in rows if len(row) > 2)
    for row in rows[start:] if start or width == 3 else ():
        if len(row) > width and row[width].isdigit() and (start or row[2].isdigit()):
            raise LexmapError(
                f"{path} has more cells than {'its header' if start else 'others'} in the row "
                f"{','.join(row)}; name every column, and write 7.5 rather than 7,5 between commas"
            )
