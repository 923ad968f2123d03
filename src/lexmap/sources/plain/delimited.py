"""Records from CSV and TSV files of any size."""

import csv
import io
from collections.abc import Iterator
from itertools import chain, islice, repeat
from typing import NamedTuple

from lexmap.sources.chunks import chunks, head, with_line_feeds
from lexmap.sources.document import BATCH_BYTES, Findings
from lexmap.sources.formats import SourceFile, UnreadableError
from lexmap.sources.plain.fields import no_text_field, text_name, texts_of
from lexmap.sources.plain.texts import Texts
from lexmap.tables import split_rows

MAX_ROW_CHARACTERS = 32 << 20
_SEPARATORS = "\t;,|"
_TITLE_ROWS = 20
# What a record holds beside its text.
_RECORD_BYTES = 100


def read_csv(file: SourceFile, field: str | None, findings: Findings) -> Iterator[Texts]:
    skipped, separator, header = _find_header(head(file).decode(), field)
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
        records.append(dict(zip(header, chain(row, repeat("")), strict=False)))
        size += len(records[-1][header[column]]) + _RECORD_BYTES
        if size >= BATCH_BYTES:
            yield texts_of(file.name, records, field, findings)
            records, size = [], 0
    if records:
        yield texts_of(file.name, records, field, findings)


class _Header(NamedTuple):
    line: int
    separator: str
    names: list[str]


def _find_header(start: str, field: str | None) -> _Header:
    lines = list(islice(io.StringIO(start, newline=None), _TITLE_ROWS)) or [""]
    # Of the ways to split one line, the one with the most columns comes first.
    readings = [
        _Header(number, separator, [cell.strip() for cell in _split(line, separator)])
        for number, line in enumerate(lines)
        for separator in _SEPARATORS
    ]
    readings.sort(key=lambda reading: (reading.line, -len(reading.names)))
    headers = [reading for reading in readings if text_name(reading.names, field)]
    if not headers:
        raise no_text_field(readings[0].names, field)

    def may_be_title(header: _Header) -> bool:
        """Such as `Content`, padded with empty cells or above an empty line."""
        is_apart = len(header.names) > 1 or "".join(lines[header.line + 1 :][:1]).isspace()
        return is_apart and sum(map(bool, header.names)) == 1

    return min(headers, key=may_be_title)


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
