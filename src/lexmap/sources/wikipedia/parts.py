"""Which pages the files of a dump hold, by their names.

Wikimedia offers each dump whole and in parts, in one stream and in many, and people unpack some.
"""

import math
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from lexmap.errors import LexmapError

_FORM = re.compile(r"-multistream\d*|(?<=-articles)\d+|\.(bz2|gz|xz|zst)$")
_PAGE_RANGE = re.compile(r"-p(\d+)p(\d+)")
_DATE = re.compile(r"(?<=wiki)-(\d{8}|\d{4}-\d\d-\d\d|latest)\b")


class _Part(NamedTuple):
    dump: Path
    """What all forms of the dump have in common: the folder, and most of the name."""
    first: int
    last: float
    path: Path


def without_copies(paths: Iterable[Path]) -> list[Path]:
    """The files in the order of their pages, less those whose pages another holds."""
    parts = sorted(map(_part, paths), key=lambda p: (p.dump, p.first, -p.last, p.path))
    _refuse_two_dates(parts)
    kept: list[_Part] = []
    for part in parts:
        if not (kept and part.dump == kept[-1].dump and part.last <= kept[-1].last):
            kept.append(part)
    return [part.path for part in kept]


def _part(path: Path) -> _Part:
    dump = path.parent / _PAGE_RANGE.sub("", _FORM.sub("", path.name))
    pages = _PAGE_RANGE.search(path.name)
    first, last = (int(pages[1]), int(pages[2])) if pages else (0, math.inf)
    return _Part(dump, first, last, path)


def _refuse_two_dates(parts: list[_Part]) -> None:
    seen: dict[Path, _Part] = {}
    for part in parts:
        other = seen.setdefault(part.dump.parent / _DATE.sub("", part.dump.name), part)
        if other.dump != part.dump:
            raise LexmapError(
                f"{other.path} and {part.path.name} are dumps of one wiki at two dates, so most "
                "articles would be read twice; name the files of one date"
            )
