"""The column of a table in which a teacher says yes or no."""

from collections.abc import Sequence

from lexmap import progress
from lexmap.errors import LexmapError
from lexmap.files import StrPath
from lexmap.tables import Rows

VERDICT_COLUMN = "yes/no"

_NAMES = (VERDICT_COLUMN, "label", "verdict", "correct", "confirmed")
# Spreadsheets write their booleans in the user's language.
_YES = "yes y true 1 ok ✓ ✔ ja wahr oui vrai sì sí si vero verdadero sim да כן نعم 是 はい"
_NO = "no n false 0 ✗ ✘ nein nee falsch non faux falso não нет לא لا 否 いいえ"
_VERDICTS = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)
_CROSS = "x"
"""Ticks a box to some people, and marks a mistake to others."""


def verdict_column(
    path: StrPath, header: Sequence[str], rows: Rows, spare: Sequence[int]
) -> int | None:
    """The spare column that holds only yes and no, whatever it is called, or the one so named."""
    for at in sorted(spare, key=lambda at: header[at] not in _NAMES):
        cells = {row[at].casefold() for row in rows} - {""}
        answers = cells & {*_VERDICTS, _CROSS}
        is_worded = answers - {"0", "1"} and 2 * len(answers) >= len(cells)
        # In two rows, 0 and 1 may as well number them.
        is_binary = cells == {"0", "1"} and len(rows) > 2
        is_named = cells if header[at] == VERDICT_COLUMN else header[at] in _NAMES and answers
        if is_worded or is_binary or is_named:
            if header[at] not in _NAMES:
                progress.note(f"{path}: only the rows with a yes or 1 in column {at + 1} hold")
            return at
    if VERDICT_COLUMN in header:
        return header.index(VERDICT_COLUMN)
    if {"confidence", "evidence"} <= set(header):
        raise LexmapError(f"{path} holds guesses, but no {VERDICT_COLUMN} column; add and fill it")
    return None


def refuse_unknown_verdicts(path: StrPath, rows: Rows, spare: Sequence[int]) -> None:
    """Two words may be yes and no in another language, and no must not count as confirmed."""
    for at in spare:
        words = sorted({row[at].casefold() for row in rows} - {""})
        if len(words) == 2 < len(rows) and not any(" " in word for word in words):
            raise LexmapError(
                f"{path} has a column of {words[0]!r} and {words[1]!r}; "
                "write yes and no in it, or delete it to confirm every row"
            )


def read_verdict(path: StrPath, cell: str) -> bool:
    if (verdict := _VERDICTS.get(cell.casefold().rstrip(".!"))) is None:
        raise LexmapError(f"{path} has {cell!r} in its yes/no column; write yes, no or nothing")
    return verdict
