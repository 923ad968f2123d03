"""Tables as people save them, and tables that spreadsheets open safely."""

import csv
import io
import math
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path

from lexmap import workbooks
from lexmap.compression import COMPRESSED_SUFFIXES, open_binary
from lexmap.decoding import decode
from lexmap.errors import LexmapError
from lexmap.files import StrPath, writing

MAX_BYTES = 256_000_000

# Cells hold commas most often, so a comma is the last thing to be taken for the separator.
_SEPARATORS = "\t;,"
_NEARLY_BEST_FIT = 0.75
_PERFECT_FIT = 2
_SAMPLE_ROWS = 200
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\1*\s*', re.IGNORECASE)
_FORMULA = re.compile(r"'*[=+\-@\t\r]")

Rows = list[list[str]]


def read_rows(path: StrPath, separator: str | None = None) -> Rows:
    """The rows of a CSV, TSV or xlsx file, with cells stripped and empty rows left out.

    Of a workbook, it is the sheet with the most rows.
    """
    if _is_workbook(path):
        return max(map(_tidy, workbooks.read_sheets(path, MAX_BYTES)), key=len, default=[])
    lines, declared = _read_lines(path)
    return _tidy(_split(lines, separator or declared or _likeliest_separator(lines)))


def read_list(path: StrPath) -> list[str]:
    """An item per line, commas and all, or the first column of a sheet."""
    if _is_workbook(path):
        return [next(filter(None, row)) for row in read_rows(path)]
    return [row[0] for row in _tidy(_first_column(_read_lines(path)[0])) if row[0]]


def read_records(
    path: StrPath, *required: str, keep_case: bool = False
) -> list[dict[str, str]] | None:
    """The rows below the first that names all the required columns, by lower-case column name.

    None if there is no such header. With `keep_case`, the other columns are named as written.
    """
    for rows in _readings(path, set(required)):
        if (start := _find_header(rows, set(required))) is not None:
            names = [
                name if keep_case and name.casefold() not in required else name.casefold()
                for name in rows[start]
            ]
            # Of two columns with one name, the first counts.
            columns = {name: names.index(name) for name in names if name}
            return [
                {name: row[at] if at < len(row) else "" for name, at in columns.items()}
                for row in rows[start + 1 :]
                if row != rows[start]
            ]
    return None


def split_rows(lines: Iterator[str], separator: str, *, is_spaced: bool) -> Iterator[list[str]]:
    """A quote that belongs to the text, as in `"Weird Al" Yankovic`, swallows no other row."""
    read = partial(csv.reader, delimiter=separator, skipinitialspace=is_spaced, strict=True)
    taken: list[str] = []

    def feed(first: list[str]) -> Iterator[str]:
        for line in chain(first, lines):
            taken.append(line)
            yield line

    def alone(line: str) -> list[str]:
        try:
            return next(read([line]))
        except csv.Error:
            return line.rstrip("\r\n").split(separator)

    again: list[str] = []
    while True:
        try:
            for row in read(feed(again)):
                taken.clear()
                yield row
            return
        except csv.Error:
            # The line at which a stray quote's cell failed may start a sound one.
            again = [taken.pop()] if len(taken) > 1 else []
            yield from map(alone, taken)
            taken.clear()


def parse_number(cell: str) -> float | None:
    """The cell as a finite number, with a decimal point or comma, or None."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).replace("−", "-").replace("٫", ".")
    try:
        number = float(cell.replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) and "_" not in cell else None


def as_text(cell: str) -> str:
    """The cell, marked so that a spreadsheet does not take it for a formula. Reading undoes it."""
    return "'" + cell if _FORMULA.match(cell) else cell


def write_table(path: StrPath, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write CSV or xlsx if the name says so, and otherwise TSV. None is an empty cell."""
    name = Path(os.fspath(path).lower())
    suffix = (name.with_suffix("") if name.suffix in COMPRESSED_SUFFIXES else name).suffix
    if suffix in (".xls", ".ods"):
        raise LexmapError(f"lexmap does not write {suffix} files; end the name in .xlsx or .csv")
    with writing(path) as stream:
        if suffix == ".xlsx":
            workbooks.write_sheet(stream, chain([header], rows))
            return
        # Without the byte order mark, Excel garbles the accents of a CSV file.
        encoding, separator = ("utf-8-sig", ",") if suffix == ".csv" else ("utf-8", "\t")
        text = io.TextIOWrapper(stream, encoding, newline="")
        try:
            csv.writer(text, delimiter=separator, lineterminator="\n").writerows(
                [as_text(cell) if isinstance(cell, str) else cell for cell in row]
                for row in chain([header], rows)
            )
        finally:
            text.detach()


def _is_workbook(path: StrPath) -> bool:
    if not Path(path).is_file():
        cause = "is a folder" if Path(path).is_dir() else "does not exist"
        raise LexmapError(f"{path} {cause}; name a CSV, TSV, xlsx or text file")
    with open(path, "rb") as stream:
        return stream.read(4) in workbooks.SIGNATURES


def _read_lines(path: StrPath) -> tuple[list[str], str | None]:
    """The lines, and the separator that a first line such as `sep=;` declares."""
    with open_binary(path) as stream:
        data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise LexmapError(f"{path} is a table of over {MAX_BYTES // 10**6} MB; split it")
    if (text := decode(data)) is None:
        raise LexmapError(f"{path} is not a table; save it as xlsx, or as CSV in UTF-8")
    text = unicodedata.normalize("NFC", text).replace("\0", "")
    lines = io.StringIO(text, newline=None).readlines()
    if lines and lines[0].startswith("```"):
        lines = [line for line in lines if not line.startswith("```")]
    declared = _SEPARATOR_LINE.fullmatch(lines[0]) if lines else None
    return (lines[1:], declared[1]) if declared else (lines, None)


def _split(lines: list[str], separator: str, limit: int | None = None) -> Rows:
    csv.field_size_limit(MAX_BYTES)
    is_spaced = separator == " " or any(f'{separator} "' in line for line in lines[:_SAMPLE_ROWS])
    return list(islice(split_rows(iter(lines), separator, is_spaced=is_spaced), limit))


def _likeliest_separator(lines: list[str]) -> str:
    sample = [line for line in islice(lines, 50 * _SAMPLE_ROWS) if not line.startswith("#")]
    fits = {mark: _fit(_split(sample, mark, _SAMPLE_ROWS)) for mark in _SEPARATORS}
    if _PERFECT_FIT in fits.values():
        # Then the first row is no title, and a mark that it lacks is part of the cells.
        first_row = next(filter(str.strip, sample))
        fits = {mark: fit for mark, fit in fits.items() if mark in first_row}
    enough = _NEARLY_BEST_FIT * max(fits.values())
    return next(mark for mark, fit in fits.items() if fit >= enough)


def _fit(rows: Rows) -> float:
    """How much the rows look like a table, rather than a list with a few commas in it.

    It is the share of rows that are split, plus the share that have the usual width.
    """
    rows = [row for row in rows if any(map(str.strip, row))]
    split = [row for row in rows if len(row) > 1]
    is_under_titles = (
        len(split) > 1 and rows[-len(split) :] == split and not split[-1][1].startswith(" ")
    )
    if len(split) <= len(rows) / 2 and not is_under_titles:
        return 0
    # A space after the mark suggests prose.
    weights = [0.5 if row[1].startswith(" ") else 1 for row in split]
    width = Counter(map(len, split)).most_common(1)[0][0]
    regular = [weight for weight, row in zip(weights, split, strict=True) if len(row) == width]
    return (sum(weights) + sum(regular)) / len(rows)


def _first_column(lines: list[str]) -> Rows:
    # Excel quotes a title that holds a comma, and pads with separators for emptied columns.
    return _split([line.rstrip().rstrip(_SEPARATORS) + "\n" for line in lines], "\t")


def _readings(path: StrPath, required: set[str]) -> Iterator[Rows]:
    """Each sheet of a workbook, or the text as its header's separator splits it."""
    if _is_workbook(path):
        yield from map(_tidy, workbooks.read_sheets(path, MAX_BYTES))
        return
    lines, declared = _read_lines(path)
    for separator in declared or _SEPARATORS:
        head = _split(lines, separator, _SAMPLE_ROWS)
        if (start := _find_header(head, required)) is None:
            continue
        header = head[start]
        if len(header) == 1:
            yield _tidy(_first_column(lines))
        else:
            yield _tidy(_mend(row, len(header), separator) for row in _split(lines, separator))


def _find_header(rows: Rows, required: set[str]) -> int | None:
    for number, row in enumerate(rows[:_SAMPLE_ROWS]):
        if required <= {cell.strip().casefold() for cell in row}:
            return number
    return None


def _mend(row: list[str], width: int, separator: str) -> list[str]:
    """Join a title that was typed without quotes, as in `Paris, Texas,Places`."""
    at = 1
    while len(row) > width and at < len(row):
        if row[at].startswith(" ") and row[at].strip():
            row[at - 1] += separator + row.pop(at)
        else:
            at += 1
    return row


def _tidy(rows: Iterable[list[str]]) -> Rows:
    tidied = []
    for row in rows:
        row[:] = map(str.strip, row)  # In place, as a million new lists keep the collector busy.
        if "'" in (joined := "".join(row)):
            row[:] = (
                cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell for cell in row
            )
        if joined:
            tidied.append(row)
    return tidied
