"""Headings in plain text, which only their look sets apart."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lexmap.sources.divide import span_lists
from lexmap.sources.lines import Lines, among, flags, offsets_of

_LONGEST_BYTES = 90
_HEADING = r"^[#= ]*[\p{Lu}\p{Lo}\d][^|]*[^,;|]$"


def find_headings(lines: Lines) -> pa.Array:
    """For each text, its short lines that stand alone, are no sentence and have prose below."""
    is_empty = lines.is_blank | _are_underlines(lines)
    is_alone = lines.before(is_empty, at_start=True) & ~is_empty & lines.after(is_empty)
    found = np.flatnonzero(is_alone & (lines.sizes <= _LONGEST_BYTES))
    if len(found):
        found = found[_look_like_headings(lines.take(found))]
        found = found[_have_prose_below(lines, found, np.flatnonzero(~is_empty))]
    bases = offsets_of(lines.texts)[np.searchsorted(lines.firsts, found, side="right") - 1]
    return span_lists(
        np.searchsorted(found, lines.firsts),
        lines.offsets[found] - bases,
        lines.offsets[found + 1] - 1 - bases,
        pc.utf8_trim(lines.raw.take(found), "#=. \t\n"),
    )


def _are_underlines(lines: Lines) -> np.ndarray:
    data = np.frombuffer(lines.raw.buffers()[2] or b" ", np.uint8)
    is_rule = among(data.take(lines.offsets[:-1], mode="clip"), "-=")
    suspects = lines.raw.take(np.flatnonzero(is_rule))
    is_rule[is_rule] = flags(pc.match_substring_regex(suspects, r"^(?:---|===)[-=]*\s*$"))
    return is_rule


def _look_like_headings(lines: Lines) -> np.ndarray:
    is_capitals = flags(pc.utf8_is_upper(pc.utf8_slice_codeunits(lines.trimmed, 0, 12)))
    return lines.match(_HEADING, only=is_capitals | ~lines.ends_sentence)


def _have_prose_below(lines: Lines, found: np.ndarray, filled: np.ndarray) -> np.ndarray:
    """In the next line, or after a second heading."""
    below = filled.take(np.searchsorted(filled, found) + np.array([[1], [2]]), mode="clip").ravel()
    is_prose = lines.sizes[below] > _LONGEST_BYTES
    if not is_prose.all():
        is_prose[~is_prose] = lines.take(below[~is_prose]).ends_sentence
    return (is_prose & ~np.isin(below, found)).reshape(2, -1).any(axis=0)
