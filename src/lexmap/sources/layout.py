"""From lines on pages to paragraphs, bullets and headings."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from lexmap.sources import footers
from lexmap.sources.document import Findings
from lexmap.sources.hyphens import Spellings, is_broken
from lexmap.sources.lines import CLOSERS, SENTENCE_ENDS
from lexmap.sources.prose import Block
from lexmap.sources.wraps import BULLET, UNSPACED

_ITEM = re.compile(rf"{BULLET}|[\uf000-\uf8ff]|\[\d+\]\s|\d+(\.\d+)+\s")
_SYMBOL_BULLET = re.compile(r"^[•◦▪▫■□●○‣∙▶►➢✓–*-]\s+")
_UNSPACED = re.compile(UNSPACED)
_WORD = re.compile(rf"[^\W\d_]{{3,}}|{UNSPACED}+")
_NOTATION = re.compile(r"[=∈∂∑∏∫≤≥≈→⇒|{}]")
_PAGE_NUMBER = re.compile(r"[\W\d]+|[ivxl]+")
_LONGEST_HEADING = 100


class Line(NamedTuple):
    text: str
    left: float
    right: float
    depth: float
    """Of the baseline. It grows down the page."""
    size: float
    is_bold: bool

    def is_continued_by(self, piece: "Line") -> bool:
        size = max(self.size, piece.size)
        is_level = abs(piece.depth - self.depth) < 0.7 * size
        return is_level and -size < piece.left - self.right < 2 * size

    def extended(self, piece: "Line") -> "Line":
        space = (
            " " if piece.left - self.right > 0.15 * self.size or piece.text[:1].isalpha() else ""
        )
        main = max(self, piece, key=lambda line: (line.size, len(line.text)))
        return main._replace(
            text=self.text + space + piece.text,
            left=self.left,
            right=max(self.right, piece.right),
            is_bold=self.is_bold and piece.is_bold,
        )

    @property
    def ends_sentence(self) -> bool:
        return self.text.rstrip(CLOSERS).endswith(tuple(SENTENCE_ENDS))


def blocks_of(pages: list[list[Line]], findings: Findings) -> list[Block]:
    sizes: Counter[float] = Counter()
    for line in (line for page in pages for line in page):
        sizes[line.size] += len(line.text)
    if not sizes:
        return []
    body_size = sizes.most_common(1)[0][0]
    pages = _without_footers(pages, body_size, findings)
    spellings = Spellings(line.text for page in pages for line in page)
    _mend_page_ends(pages, spellings)
    spacings = _spacings(pages)
    blocks = []
    for number, page in enumerate(pages, 1):
        for lines in _paragraphs(page, spacings):
            text = _SYMBOL_BULLET.sub("", _joined(lines, spellings))
            if not _is_formula(text):
                blocks.append(Block(text, _is_heading(text, lines, body_size), number))
    return blocks


def _without_footers(
    pages: list[list[Line]], body_size: float, findings: Findings
) -> list[list[Line]]:
    def key(line: Line) -> tuple[str, int]:
        # Slides titled `Example 1` and `Example 2` differ, whereas `Page 1` and `Page 2` do not.
        is_title = line.size > 1.05 * body_size
        return line.text if is_title else footers.without_numbers(line.text), round(line.depth / 4)

    def is_footer(line: Line, page: list[Line]) -> bool:
        count = counts[key(line)]
        if line not in _outer_rows(page, 1):
            return line.size < body_size and footers.is_on_most(count, pages)
        # A chapter's running head is on few of a book's pages.
        is_running = count >= 3 and (
            line.size < body_size or line.text[-1].isdigit() or line.text[0].isdigit()
        )
        is_number = bool(_PAGE_NUMBER.fullmatch(line.text))
        return (
            is_number or (is_running and line.size <= body_size) or footers.is_on_most(count, pages)
        )

    edges = [_outer_rows(page, 3) for page in pages]
    counts = footers.page_counts(map(key, lines) for lines in edges)
    dropped = [
        {line for line in lines if is_footer(line, page)}
        for lines, page in zip(edges, pages, strict=True)
    ]
    kept = [
        [line for line in p if line not in gone] for p, gone in zip(pages, dropped, strict=True)
    ]
    if not any(kept):
        return pages
    if any(dropped):
        findings.left_out[footers.LABEL] += sum(map(len, dropped))
    return kept


def _outer_rows(page: list[Line], rows: int) -> list[Line]:
    """The lines of the top and bottom rows."""
    depths = sorted({round(line.depth / 4) for line in page})
    outer = {*depths[:rows], *depths[-rows:]}
    return [line for line in page if line.text and round(line.depth / 4) in outer]


def _mend_page_ends(pages: list[list[Line]], spellings: Spellings) -> None:
    """A word that was broken over two pages goes to the first."""
    for page, following in pairwise(filter(None, pages)):
        if is_broken(page[-1].text) and following[0].text[:1].islower():
            ending, _, rest = following[0].text.partition(" ")
            page[-1] = page[-1]._replace(text=spellings.stem(page[-1].text, ending) + ending)
            following[0] = following[0]._replace(text=rest)


def _spacings(pages: list[list[Line]]) -> dict[float, float]:
    """The distance between the lines of one paragraph, for each size of type."""
    gaps = defaultdict(list)
    for page in pages:
        for line, following in pairwise(page):
            if line.size == following.size and following.depth - line.depth >= line.size:
                gaps[line.size].append(following.depth - line.depth)
    return {size: min(sorted(found)[len(found) // 4], 2.5 * size) for size, found in gaps.items()}


def _paragraphs(page: list[Line], spacings: dict[float, float]) -> Iterator[list[Line]]:
    start = 0
    for number, (line, following) in enumerate(pairwise(page), 1):
        near = page[max(number - 20, 0) : number + 20]
        if not _wraps(line, following, near, spacings.get(line.size, 1.2 * line.size)):
            yield page[start:number]
            start = number
    if page:
        yield page[start:]


def _wraps(line: Line, following: Line, near: list[Line], spacing: float) -> bool:
    """Whether the margin, and not the author, ended a line."""
    initial = following.text[:1]
    if is_broken(line.text) and initial.isalnum() and following.depth != line.depth:
        return initial.islower() or 0 < following.depth - line.depth <= 1.2 * spacing
    if abs(line.size - following.size) > 0.1 * line.size or _ITEM.match(following.text):
        return False
    column = [other for other in near if abs(other.left - line.left) <= 3 * line.size]
    is_rtl = unicodedata.bidirectional(initial or " ") in ("R", "AL")
    widths = [other.right - other.left for other in (near if is_rtl else column)]
    slack = (
        max(widths) - (line.right - line.left)
        if is_rtl
        else max(o.right for o in column) - line.right
    )
    runs_on = not line.ends_sentence and initial.islower() and slack <= 0.4 * max(widths)
    if following.depth < line.depth:  # The next column.
        return runs_on and following.left > line.right and len(line.text) > 30
    if following.depth - line.depth > 1.2 * spacing or following.left > line.right:
        return False
    if line.is_bold != following.is_bold and not runs_on:
        return False
    first_word = 1 if _UNSPACED.match(initial) else len(following.text.partition(" ")[0])
    is_full = slack <= 0.6 * line.size * (first_word + 1)
    # On a slide, the longest bullet would always seem to be full.
    has_margin = (
        sum(width >= 0.88 * max(widths) for width in widths) >= 3 and max(widths) > 15 * line.size
    )
    is_indented = line.ends_sentence and following.left > line.left + 0.5 * line.size
    return (runs_on and len(line.text) > 15) or (is_full and has_margin and not is_indented)


def _joined(lines: list[Line], spellings: Spellings) -> str:
    parts = []
    for line, following in pairwise(lines):
        if is_broken(line.text):
            parts.append(spellings.stem(line.text, following.text))
        else:
            parts.append(line.text if _UNSPACED.match(line.text[-1:]) else f"{line.text} ")
    return "".join([*parts, lines[-1].text])


def _is_formula(text: str) -> bool:
    worded = sum(map(len, _WORD.findall(text)))
    if _NOTATION.search(text):
        return worded < 0.3 * len(text)
    return not worded and not re.search(r"[A-Z]{2}|[^\W\d_]\S* \S*[^\W\d_]{2}|[^\0-\u036f]\w", text)


def _is_heading(text: str, lines: list[Line], body_size: float) -> bool:
    if len(text) > _LONGEST_HEADING or text[:1].islower() or _NOTATION.search(text):
        return False
    size = lines[0].size
    is_bold = size >= body_size and all(line.is_bold for line in lines)
    return size >= 1.15 * body_size or (is_bold and not lines[-1].ends_sentence)
