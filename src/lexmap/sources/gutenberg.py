"""Telling a Project Gutenberg book from the header and licence around it."""

import re

LABEL = "Project Gutenberg headers and licences"

_MARKER = re.compile(
    rb"\n[ \t]*(?:"
    rb"(?P<start>\*\*\* ?START OF TH(?:E|IS) PROJECT GUTENBERG(?:[^*]{0,300}\*\*\*)?"
    rb"|\*END[* ]THE SMALL PRINT)[^\n]*"
    # The transcribers' credit is no more part of the book.
    rb"(?:\s*(?:Produced by|E-?text prepared by|Transcribed from) [^\n]*(?:\n[^\n]+){0,4}(?=\n\n))?"
    rb"|\*\*\* ?END OF TH(?:E|IS) PROJECT GUTENBERG|End of (?:the |this )?Project Gutenberg)"
)
_SIGNS = (b"PROJECT GUTENBERG", b"THE SMALL PRINT", b"Project Gutenberg")
_TITLE = re.compile(rb"^Title: *(\S.*)", re.MULTILINE)
_HEADER_BYTES = 40_000


def may_be_book(text: bytes) -> bool:
    """A quick look at both ends of a text."""
    is_short = len(text) <= 2 * _HEADER_BYTES
    ends = text if is_short else text[:_HEADER_BYTES] + text[-_HEADER_BYTES:]
    return any(sign in ends for sign in _SIGNS)


def book_ranges(text: bytes) -> list[tuple[int, int]] | None:
    """Where the books lie in a text, or None if it has no markers."""
    markers = list(_MARKER.finditer(b"\n" + text))
    ranges = []
    start: int | None = 0
    for marker in markers:
        if start is not None and not marker["start"]:
            ranges.append((start, marker.start()))
        elif start is not None and marker.start() - start > _HEADER_BYTES:
            ranges.append((start, marker.start()))  # Too long to be only a header.
        start = marker.end() - 1 if marker["start"] else None
    if start is not None:
        ranges.append((start, len(text)))
    return ranges if markers else None


def book_title(text: bytes, ranges: list[tuple[int, int]]) -> str | None:
    found = _TITLE.search(text, 0, ranges[0][0]) if len(ranges) == 1 else None
    return found[1].decode().strip() if found else None
