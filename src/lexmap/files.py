"""Users' files: opening, decoding, recognising again, and writing whole or not at all."""

import os
import sys
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeAlias

from lexmap.errors import LexmapError

StrPath: TypeAlias = str | os.PathLike[str]


def open_binary(path: StrPath) -> BinaryIO:
    """Open a file for reading, decompressing gzip, bzip2, xz and Zstandard."""
    from xopen import xopen

    return xopen(path, "rb", threads=0)


def read_text(path: StrPath) -> str:
    """A whole small file as text, whatever its encoding."""
    with open_binary(path) as stream:
        text = decode(stream.read())
    if text is None:
        raise LexmapError(f"{path} is not text; save it as UTF-8 text")
    return text


def decode(data: bytes) -> str | None:
    """Bytes as text, or None if they are not text."""
    encoding = encoding_of(data)
    return data.decode(encoding, "replace").lstrip("\ufeff") if encoding else None


def encoding_of(data: bytes) -> str | None:
    text = data.decode("utf-8", "ignore")
    valid_bytes = len(text.encode())
    # A stray byte among many valid sequences is damage, and no sign of another encoding.
    if 4 * (len(data) - valid_bytes) <= valid_bytes - len(text) and b"\0" not in data:
        return "utf-8"
    import chardet

    eras = chardet.EncodingEra.ALL & ~chardet.EncodingEra.MAINFRAME
    found = chardet.detect(data, encoding_era=eras, max_bytes=len(data), prefer_superset=True)
    return found["encoding"]


def fingerprint(paths: Iterable[StrPath]) -> list[tuple[str, int, int]]:
    """What changes when any of the files does, for the recipe of a stored result."""
    found = [(Path(path).resolve(), os.stat(path)) for path in paths]
    return [(str(path), status.st_size, status.st_mtime_ns) for path, status in found]


def cache_folder(*parts: str) -> Path:
    """Where downloads, catalogues and compiled kernels are kept; LEXMAP_CACHE moves it."""
    import platformdirs

    root = os.environ.get("LEXMAP_CACHE") or platformdirs.user_cache_dir("lexmap", appauthor=False)
    return Path(root, *parts)


@contextmanager
def writing(path: StrPath) -> Iterator[BinaryIO]:
    """A stream whose bytes replace the file only once all are written. `-` is standard output."""
    if path == "-" or path == Path("-"):
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    target = Path(path)
    if target.is_dir():
        raise LexmapError(f"{target} is a folder; name a file to write")
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f"{target.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        with draft.open("wb") as stream:
            yield stream
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
