"""Wikipedia dumps and Project Gutenberg books by name, kept in the cache."""

import datetime
import json
import re
from contextlib import suppress
from pathlib import Path

from lexmap import progress
from lexmap.errors import LexmapError
from lexmap.files import cache_folder, writing
from lexmap.sources.fetch import NetworkError, probe, save
from lexmap.sources.wikimedia import database_name, find_dump

GUTENBERG = "https://www.gutenberg.org"

_NAME = re.compile(r"wiki:(?P<code>[a-z][a-z0-9_-]*)|gutenberg:0*(?P<number>[0-9]+)", re.IGNORECASE)
# Lists the files that were last asked for, which are what the name means as a source.
_CURRENT = "current.json"


def download(
    name: str, *, date: str | int | datetime.date | None = None, mirror: str | None = None
) -> list[Path]:
    """The files of `wiki:he` or `gutenberg:26209`, downloaded unless they are in the cache.

    A wiki's dump is the newest complete one, or that of `date`. `mirror` replaces the server.
    """
    folder = _folder(name)
    if mirror is not None and not re.match(r"https?://[^/\s\[]", mirror):
        raise LexmapError(f"--mirror must be an address that starts with https://, not {mirror}")
    if folder.parent.name == "gutenberg":
        if date is not None:
            raise LexmapError("a book has no dates; leave out --date")
        files = _listed(folder) or _download_book(folder, mirror)
    else:
        files = _dump(folder, _parse_date(date), mirror)
    _record(folder, files)
    return files


def download_source(name: str) -> list[Path]:
    """As a source, a name means what was last downloaded, so that results stay up to date."""
    files = _listed(_folder(name))
    if files and name.lower().startswith("wiki:"):
        day = files[0].parent.name
        progress.note(f"{name} is the dump of {day}; `lexmap download {name}` gets the newest")
    return files or download(name)


def _folder(name: str) -> Path:
    if not (found := _NAME.fullmatch(str(name).strip())):
        raise LexmapError(
            f"cannot download {name}; name a wiki as in wiki:he, or a book as in gutenberg:26209"
        )
    if found["code"]:
        return cache_folder("downloads", "wiki", database_name(found["code"]))
    return cache_folder("downloads", "gutenberg", found["number"])


def _parse_date(date: object) -> str | None:
    if date is None or date == "latest":
        return None
    try:
        return datetime.datetime.fromisoformat(str(date)).strftime("%Y%m%d")
    except ValueError:
        raise LexmapError(f"--date must be like 20260901 or 2026-09-01, not {date}") from None


def _dump(folder: Path, day: str | None, mirror: str | None) -> list[Path]:
    if day:
        return _listed(folder / day) or _download_dump(folder, day, mirror)
    try:
        return _download_dump(folder, None, mirror)
    except NetworkError as error:
        if not (files := _listed(folder)):
            raise
        progress.warn(f"using the dump of {files[0].parent.name} from the cache: {error}")
        return files


def _download_dump(folder: Path, day: str | None, mirror: str | None) -> list[Path]:
    day, remotes = find_dump(folder.name, day, mirror)
    size = progress.abbreviate(sum(remote.size or 0 for remote in remotes), "bytes")
    progress.note(f"{folder.name}, dump of {day}: {size}")
    files = [file for file in save(remotes, folder / day) if ".xml" in file.name]
    _record(folder / day, files)
    return files


def _download_book(folder: Path, mirror: str | None) -> list[Path]:
    server, number = (mirror or GUTENBERG).rstrip("/"), folder.name
    for path in (f"cache/epub/{number}/pg{number}.txt", f"files/{number}/{number}-0.txt"):
        if remote := probe(f"{server}/{path}"):
            size = progress.abbreviate(remote.size, "bytes") if remote.size else "size unknown"
            progress.note(f"Project Gutenberg book {number}: {size}")
            return save([remote], folder)
    raise LexmapError(f"{server} has no book {number} as plain text; check the number")


def _record(folder: Path, files: list[Path]) -> None:
    with writing(folder / _CURRENT) as stream:
        stream.write(json.dumps([file.relative_to(folder).as_posix() for file in files]).encode())


def _listed(folder: Path) -> list[Path]:
    """The files of a complete download, or none."""
    with suppress(FileNotFoundError, ValueError):
        files = [folder / name for name in json.loads((folder / _CURRENT).read_bytes())]
        if all(file.is_file() for file in files):
            return files
    return []
