"""Recognising a page or figure that was written earlier."""

from pathlib import Path

from lexmap.storage.folder import MANIFEST

GENERATOR = "lexmap"
"""Near the start of every page and figure, so that ours can be told from the user's files."""
BUILD_PAGE = "map.html"

# As a page, a PNG and an SVG name their maker.
_MARKS = (f'"generator" content="{GENERATOR}"', f"Software\0{GENERATOR}", f">{GENERATOR}</dc:")
_HEAD_BYTES = 2048


def is_ours(path: Path) -> bool:
    with path.open("rb") as stream:
        head = stream.read(_HEAD_BYTES)
    return any(mark.encode() in head for mark in _MARKS)


def is_current(page: Path) -> bool:
    """Whether the page of a `build` folder is there, and was drawn after all the folder's parts."""
    stages = [manifest.stat().st_mtime_ns for manifest in page.parent.glob(f"*/{MANIFEST}")]
    return page.is_file() and page.stat().st_mtime_ns >= max(stages)
