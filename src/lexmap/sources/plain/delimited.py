"""Records from CSV and TSV files of any size."""

import csv
import io
from collections.abc import Iterator
from itertools import islice

from lexmap.sources.chunks import chunks, head, with_line_feeds
from lexmap.sources.document import BATCH_BYTES, Findings
from lexmap.sources.formats import SourceFile, UnreadableError
from lexmap.sources.plain.fields import no_text_field, text_name, texts_of
from lexmap.sources.plain.texts import Texts
from lexmap.tables import split_rows

MAX_ROW_CHARACTERS = 32 << 20
_SEPARATORS = "\t;,|"
_TITLE_ROWS = 20


def read_csv(file: SourceFile, field: str | None, findings: Findings) -> Iterator[Texts]:
    separator, skipped, header = _find_header(head(file).decode(), field)
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))
    lines = islice(_lines(file, findings), skipped, None)
    is_spaced = f"{separator} " in next(lines)
    column = header.index(text_name(header, field) or "")
    records, size = [], 0
    for row in split_rows(lines, separator, is_spaced=is_spaced):
        if not any(row) or row == header:
            continue
        if (extra := len(row) - len(header)) > 0 and any(row[len(header) :]):
            # The text was typed without quotes.
            row[column : column + extra + 1] = [separator.join(row[column : column + extra + 1])]
        records.append(dict(zip(header, row + [""] * -extra, strict=False)))
        size += len(records[-1][header[column]]) + 100
        if size >= BATCH_BYTES:
            yield texts_of(file.name, records, field, findings)
            records, size = [], 0
    if records:
        yield texts_of(file.name, records, field, findings)


def _find_header(start: str, field: str | None) -> tuple[str, int, list[str]]:
    """The separator, the number of lines above the header, and the header."""
    lines = list(islice(io.StringIO(start, newline=None), _TITLE_ROWS))
    readings = [
        (separator, number, [cell.strip() for cell in _split(line, separator)])
        for number, line in enumerate(lines)
        for separator in _SEPARATORS
    ]
    headers = [reading for reading in readings if text_name(reading[2], field)]
    if not headers:
        first_rows = sorted((names for *_, names in readings[: len(_SEPARATORS)]), key=len)
        raise no_text_field(first_rows[-1] if first_rows else [], field)
    return max(headers, key=lambda reading: (-reading[1], len(reading[2])))


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _lines(file: SourceFile, findings: Findings) -> Iterator[str]:
    held = ""
    for text in map(with_line_feeds, chunks(file, by_line=True, findings=findings)):
        *lines, held = io.StringIO(held + text.decode()).readlines() or [""]
        if len(held) > MAX_ROW_CHARACTERS:
            raise UnreadableError(f"a row is over {MAX_ROW_CHARACTERS >> 20} MB; save it as text")
        yield from lines
    yield held
