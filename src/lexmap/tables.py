"""Tables as people save them, and tables that spreadsheets open safely."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from lexmap.files import StrPath, read_text, writing

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def read_rows(path: StrPath) -> list[list[str]]:
    """The rows of a CSV, TSV or xlsx file, with cells stripped and empty rows left out."""
    text = read_text(path)
    delimiter = max("\t,;", key=text.count)
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
    return [[cell.strip() for cell in row] for row in rows if any(map(str.strip, row))]


def read_records(path: StrPath, *required: str) -> list[dict[str, str]] | None:
    """The rows below the first that names all the required columns, by lower-case column name.

    None if there is no such header.
    """
    rows = read_rows(path)
    for number, row in enumerate(rows):
        header = [cell.casefold() for cell in row]
        if set(required) <= set(header):
            padding = [""] * len(header)
            return [dict(zip(header, row + padding, strict=False)) for row in rows[number + 1 :]]
    return None


def parse_number(cell: str) -> float | None:
    """The cell as a number, with a decimal point or comma, or None."""
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return None


def as_text(cell: str) -> str:
    """The cell, marked so that a spreadsheet does not take it for a formula."""
    return "'" + cell if cell.startswith(_FORMULA_STARTS) else cell


def write_table(path: StrPath, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write CSV or xlsx if the name says so, and otherwise TSV."""
    is_csv = Path(path).suffix.lower() == ".csv"
    with writing(path) as stream:
        text = io.TextIOWrapper(stream, "utf-8-sig" if is_csv else "utf-8", newline="")
        writer = csv.writer(text, delimiter="," if is_csv else "\t", lineterminator="\n")
        writer.writerow(header)
        writer.writerows([as_text(c) if isinstance(c, str) else c for c in row] for row in rows)
        text.detach()
