"""The whole pages of a range of a dump, a stretch of XML at a time."""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lexmap.errors import LexmapError
from lexmap.kernels.wiki.pages import PAGE, find_pages
from lexmap.kernels.wiki.scan import PADDING
from lexmap.sources.document import Findings
from lexmap.sources.wikipedia.file import CHUNK_BYTES, DumpFile
from lexmap.workers import stop_if_abandoned

LARGEST_PAGE = 32 << 20
"""Wikimedia allows 2 MB of text in a page."""
_CLOSING_TAG = re.compile(rb"</(?:\w+:)?mediawiki\s*>")
_LONGEST_TAG = 64


class Stretch(NamedTuple):
    xml: bytes
    """Padded for the kernels."""
    pages: np.ndarray
    positions: np.ndarray
    """Of the chunk in which each page starts."""

    def title(self, number: int) -> str:
        start = self.pages["title"][number]
        title = self.xml[start : start + 300].partition(b"<")[0] if start else b""
        return html.unescape(title.decode(errors="ignore").rstrip("\0"))


def read_stretches(file: DumpFile, start: int, end: int, findings: Findings) -> Iterator[Stretch]:
    """The pages that start in a chunk within the range, wherever they end.

    Reading goes on to the next page, so the range with the last page sees how the file ends.
    """
    carried, carried_position = b"", start
    answers_for_end, is_closed, last_title = start == 0, False, ""
    is_inside_page = False
    for position, chunk in file.chunks(start):
        stop_if_abandoned()
        xml = b"".join([carried, chunk, bytes(PADDING)])
        pages = np.empty(len(xml) // len("<page>") + 1, PAGE)
        pages = pages[: find_pages(np.frombuffer(xml, np.uint8), pages)].copy()
        positions = np.where(pages["start"] < len(carried), carried_position, position)
        if not pages["end"][:-1].all():
            raise file.damaged(position, "a page has no closing tag")
        is_ours = (positions < end) & (pages["end"] > 0)
        if is_ours.any():
            stretch = Stretch(xml, pages[is_ours], positions[is_ours])
            last_title = stretch.title(-1)
            yield stretch
        if len(pages):
            answers_for_end, is_closed = positions[-1] < end, False
        if position >= end and not answers_for_end:
            return
        is_inside_page = len(pages) > 0 and not pages["end"][-1]
        if is_inside_page:
            carried, carried_position = xml[pages["start"][-1] : -PADDING], positions[-1]
            carried = _within_limit(carried, Stretch(xml, pages, positions), file)
        else:
            rest = xml[pages["end"][-1] if len(pages) else 0 : -PADDING]
            is_closed = is_closed or bool(_CLOSING_TAG.search(rest))
            carried, carried_position = rest[-_LONGEST_TAG:], position
    if answers_for_end and (is_inside_page or (file.has_root and not is_closed)):
        place = f'after the page "{last_title}"' if last_title else "within a page"
        findings.cut_off[str(file.path)] = f"{file.path} is cut off {place}, at {file.size:,} bytes"


def _within_limit(page: bytes, stretch: Stretch, file: DumpFile) -> bytes:
    """The start of a page, less the revisions that a newer one has replaced."""
    if len(page) > CHUNK_BYTES:
        head, *revisions = page.split(b"<revision>")
        if len(revisions) > 2:
            newest = max(reversed(revisions[:-1]), key=_timestamp)
            page = b"<revision>".join([head, newest, revisions[-1]])
    if len(page) > LARGEST_PAGE:
        raise LexmapError(
            f'the page "{stretch.title(-1)}" in {file.path} is over {LARGEST_PAGE >> 20} MB, '
            "far more than a wiki allows; remove it, or download the dump again"
        )
    return page


def _timestamp(revision: bytes) -> bytes:
    found = re.search(rb"<timestamp>([^<]*)", revision)
    return found[1] if found else b""
