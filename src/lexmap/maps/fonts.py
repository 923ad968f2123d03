"""Installed fonts that between them have the letters of some labels."""

from collections.abc import Iterable

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

from lexmap import progress

_BUNDLED = "DejaVu Sans"
_REGULAR = range(350, 501)


def families_for(texts: Iterable[str]) -> list[str]:
    """Matplotlib's own font, and then one for each script that it lacks."""
    missing = _lacking(set("".join(texts)), font_manager.findfont(_BUNDLED))
    families = [_BUNDLED]
    fonts = [
        font
        for font in font_manager.fontManager.ttflist
        if font.weight in _REGULAR and font.style == "normal" and "Last Resort" not in font.name
    ]
    for font in sorted(fonts, key=lambda font: ("Sans" not in font.name, font.name, font.fname)):
        if not missing:
            break
        if font.name not in families and (left := _lacking(missing, font.fname)) != missing:
            families.append(font.name)
            missing = left
    if missing:
        letters = "".join(sorted(missing)[:5])
        progress.warn(
            f"no installed font has {letters}; install one, such as Noto Sans, or use .svg"
        )
    return [*families, "sans-serif"]


def _lacking(letters: set[str], path: str) -> set[str]:
    font = FT2Font(path)
    return {one for one in letters if one.isprintable() and not font.get_char_index(ord(one))}
