"""Excel's xlsx files, as rows. `lexmap.tables` decides when a file is one."""

import unicodedata
import warnings
import zipfile
from collections.abc import Iterable, Sequence
from itertools import chain, islice, zip_longest
from typing import Any, BinaryIO

from lexmap.errors import LexmapError
from lexmap.files import StrPath

# Zip, and the container of .xls and of workbooks with a password.
SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

_MAX_ROWS = 1_048_576
_MAX_CELLS = 20_000_000
_WIDEST_COLUMN = 60


def read_sheets(path: StrPath, max_bytes: int) -> list[list[list[str]]]:
    """The cells of each visible sheet as text, with a formula's last value in its place."""
    import openpyxl

    try:
        with open(path, "rb") as stream, warnings.catch_warnings(action="ignore"):
            if sum(part.file_size for part in zipfile.ZipFile(stream).infolist()) > max_bytes:
                raise LexmapError(f"{path} unpacks to over {max_bytes // 10**6} MB; split it")
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
            return [_rows(path, one) for one in book.worksheets if one.sheet_state == "visible"]
    except (LexmapError, PermissionError, MemoryError):
        raise
    # openpyxl has no error of its own: a foreign or damaged file can raise nearly any.
    except Exception as error:
        raise LexmapError(
            f"{path} is not a readable xlsx workbook; save it as xlsx or CSV, with no password"
        ) from error


def write_sheet(stream: BinaryIO, rows: Iterable[Sequence[object]]) -> None:
    """A workbook of one sheet, whose first row is a header that stays in view."""
    from openpyxl import Workbook
    from openpyxl.utils import get_column_letter

    book = Workbook(write_only=True)
    sheet = book.create_sheet("Sheet1")
    sheet.freeze_panes = "A2"
    rows = iter(rows)
    head = list(islice(rows, 1000))
    for number, column in enumerate(zip_longest(*head), start=1):
        longest = max(len(cell) if isinstance(cell, str) else 8 for cell in column)
        sheet.column_dimensions[get_column_letter(number)].width = min(longest + 3, _WIDEST_COLUMN)
    for number, row in enumerate(chain(head, rows), start=1):
        if number > _MAX_ROWS:
            sheet.close()
            raise LexmapError(f"a sheet holds at most {_MAX_ROWS:,} rows; write .csv instead")
        sheet.append([_text_cell(sheet, cell) if isinstance(cell, str) else cell for cell in row])
    book.save(stream)


def _rows(path: StrPath, sheet: Any) -> list[list[str]]:
    sheet.reset_dimensions()  # Some programs record the wrong size.
    rows, cells = [], 0
    for row in sheet.iter_rows(values_only=True):
        cells += len(row) + 1
        if cells > _MAX_CELLS:
            raise LexmapError(f"{path} has a sheet of over {_MAX_CELLS:,} cells; split it")
        rows.append([_shown(value) for value in row])
    return rows


def _shown(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else unicodedata.normalize("NFC", str(value))


def _text_cell(sheet: Any, text: str) -> Any:
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", text))
    if not text[:1].isalpha():
        # Text now, and still text after the cell is edited.
        cell.data_type, cell.quotePrefix = "s", True
    return cell if text else None
