"""Plain text, from files or records, to documents with no Python work for each line."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lexmap.errors import LexmapError
from lexmap.sources.chunks import chunks
from lexmap.sources.divide import divide, span_lists
from lexmap.sources.document import BATCH_BYTES, Findings, batch_of
from lexmap.sources.formats import SourceFile
from lexmap.sources.gutenberg import book_ranges, book_title
from lexmap.sources.lines import Lines, flags, offsets_of
from lexmap.sources.wraps import unwrap

_LONGEST_HEADING = 70
_HEADING = r"^[#= ]*[\p{Lu}\p{Lo}\d].*[^,;|]$"
_RULE = r"^[-=~]{3,}$"


class Texts(NamedTuple):
    """A file's records, or a piece of its text."""

    source: str
    titles: Sequence[str]
    texts: Sequence[str | bytes]
    urls: Sequence[str] = ("",)
    continues: bool = False


def read_plain(
    file: SourceFile, start: int, stop: int | None, findings: Findings
) -> Iterator[Texts]:
    title, continues = file.title, start > 0
    for text in chunks(file, start, stop):
        if b"\r" in text:
            text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if (ranges := book_ranges(text)) is not None:
            title = title if continues else book_title(text, ranges) or title
            text = b"\n".join(text[begin:end] for begin, end in ranges)
            findings.left_out["Project Gutenberg headers and licences"] += len(ranges)
        yield Texts(file.name, [title], [text if continues else text.lstrip()], continues=continues)
        continues = True


def text_batches(groups: Iterable[Texts], unit: str, *, verbatim: bool) -> Iterator[pa.RecordBatch]:
    """Documents of the unit. With `verbatim`, every line stays a line."""
    for batch in _gathered(groups):
        if not verbatim and unit != "line":
            batch = _as_prose(batch)
        if len(documents := divide(batch, unit)):
            yield documents


def _gathered(groups: Iterable[Texts]) -> Iterator[pa.RecordBatch]:
    held: list[Texts] = []
    size = 0
    try:
        for group in groups:
            held.append(group)
            size += sum(map(len, group.texts))
            if size >= BATCH_BYTES // 2:
                yield _batch(held)
                held, size = [], 0
    except LexmapError:
        # What was whole may be all that --max-documents needs.
        yield from [_batch(held)] if size else []
        raise
    if size:
        yield _batch(held)


def _batch(groups: list[Texts]) -> pa.RecordBatch:
    def strings(name: str) -> pa.Array:
        values = chain.from_iterable(getattr(group, name) for group in groups)
        # Bytes were validated when they were read.
        return pa.array(list(values), pa.binary()).view(pa.string())

    counts = [len(group.texts) for group in groups]
    owners = np.repeat(np.arange(len(groups)), counts)
    return batch_of(
        title=strings("titles"),
        text=strings("texts"),
        url=strings("urls"),
        source=pa.array([group.source for group in groups]).take(owners),
        continues=pa.array(np.repeat([group.continues for group in groups], counts)),
    )


def _as_prose(batch: pa.RecordBatch) -> pa.RecordBatch:
    """With wrapped lines joined, and headings marked."""
    lines = Lines(batch["text"])
    texts = unwrap(lines)
    if texts is not lines.texts:
        lines = Lines(texts)
    columns = dict(zip(batch.schema.names, batch.columns, strict=True), text=texts)
    if lines.has_paragraphs.any():
        columns["headings"] = _headings(lines)
    return batch_of(**columns)


def _headings(lines: Lines) -> pa.Array:
    """Short lines that stand alone, are no sentence, and have prose after them."""
    is_short = (np.diff(lines.offsets) <= 4 * _LONGEST_HEADING) & ~lines.is_blank
    is_rule = is_short & flags(pc.match_substring_regex(lines.initials, "[-=~]"))
    is_rule[is_rule] = flags(pc.match_substring_regex(lines.trimmed.filter(is_rule), _RULE))
    alone = lines.before(lines.is_blank, at_start=True) & lines.after(lines.is_blank | is_rule)
    found = np.flatnonzero(is_short & alone & (lines.lengths <= _LONGEST_HEADING))
    labels = lines.trimmed.take(found)
    is_capitals = flags(pc.utf8_is_upper(pc.utf8_slice_codeunits(labels, 0, 12)))
    fits = flags(pc.match_substring_regex(labels, _HEADING))
    fits &= is_capitals | ~lines.ends_sentence[found]

    is_prose = lines.ends_sentence | (lines.lengths > _LONGEST_HEADING)
    is_prose[found[fits]] = False
    filled = np.append(np.flatnonzero(~lines.is_blank & ~is_rule), [len(lines)] * 3)
    ahead = filled[np.searchsorted(filled, found)[:, None] + np.arange(1, 3)]
    fits &= np.append(is_prose, False)[ahead].any(axis=1)

    found = found[fits]
    bases = lines.of_text(offsets_of(lines.texts)[:-1])[found]
    return span_lists(
        np.searchsorted(found, lines.firsts),
        lines.offsets[found] - bases,
        lines.offsets[found + 1] - 1 - bases,
        pc.utf8_trim(labels.filter(fits), "#=. "),
    )
