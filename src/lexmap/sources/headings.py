"""Headings in plain text, which only their look sets apart."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lexmap.sources.divide import span_lists
from lexmap.sources.lines import Lines, among, flags, offsets_of

_LONGEST_BYTES = 90
_HEADING = r"^[#= ]*[\p{Lu}\p{Lo}\d][^|]*[^,;|]$"
_UNDERLINE = r"^[-=~]{3,}$"


def find_headings(lines: Lines) -> pa.Array:
    """For each text, its short lines that stand alone, are no sentence and have prose below."""
    is_underline = lines.match(_UNDERLINE, only=among(lines.initials, "-=~"))
    is_empty = lines.is_blank | is_underline
    is_alone = lines.before(is_empty, at_start=True) & ~is_empty & lines.after(is_empty)
    is_short = lines.lengths <= _LONGEST_BYTES
    found = np.flatnonzero(lines.match(_HEADING, only=is_alone & is_short))
    is_capitals = flags(pc.utf8_is_upper(pc.utf8_slice_codeunits(lines.trimmed.take(found), 0, 12)))
    found = found[is_capitals | ~lines.ends_sentence[found]]

    is_prose = lines.ends_sentence | ~is_short
    is_prose[found] = False
    filled = np.flatnonzero(~is_empty)
    places = np.searchsorted(filled, found)
    is_prose = np.append(is_prose[filled], [False, False])
    found = found[is_prose[places + 1] | is_prose[places + 2]]

    bases = lines.of_text(offsets_of(lines.texts)[:-1])[found]
    return span_lists(
        np.searchsorted(found, lines.firsts),
        lines.offsets[found] - bases,
        lines.offsets[found + 1] - 1 - bases,
        pc.utf8_trim(lines.trimmed.take(found), "#=. "),
    )
