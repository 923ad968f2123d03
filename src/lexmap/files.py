"""Users' files: reading, recognising again, and writing whole or not at all."""

import os
import sys
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO, TypeAlias

from lexmap.compression import compressing, open_binary
from lexmap.decoding import decode
from lexmap.errors import LexmapError

StrPath: TypeAlias = str | os.PathLike[str]


def read_text(path: StrPath) -> str:
    """A whole small file as text, whatever its encoding."""
    with open_binary(path) as stream:
        text = decode(stream.read())
    if text is None:
        raise LexmapError(f"{path} is not text; save it as UTF-8 text")
    return text


def fingerprint(paths: Iterable[StrPath]) -> list[tuple[str, int, int]]:
    """What changes when any of the files does, for the recipe of a stored result."""
    found = [(os.path.realpath(path), os.stat(path)) for path in paths]
    return [(path, status.st_size, status.st_mtime_ns) for path, status in found]


def cache_folder(*parts: str) -> Path:
    """Where downloads, catalogues and compiled kernels are kept; LEXMAP_CACHE moves it."""
    import platformdirs

    root = os.environ.get("LEXMAP_CACHE") or platformdirs.user_cache_dir("lexmap", appauthor=False)
    return Path(root, *parts)


def is_stream(path: StrPath) -> bool:
    """Whether the path is `-`, a pipe or a device, which cannot be replaced as a file is."""
    place = Path(path)
    return place == Path("-") or place.is_fifo() or place.is_char_device() or path == "/dev/stdout"


@contextmanager
def writing(path: StrPath) -> Iterator[BinaryIO]:
    """A stream whose bytes replace the file only once all are written.

    `-` is standard output, and a name such as `words.txt.gz` is compressed.
    """
    if is_stream(path):
        with (
            nullcontext(sys.stdout.buffer) if Path(path) == Path("-") else open(path, "wb") as pipe
        ):
            yield pipe
            pipe.flush()
        return
    target = Path(path).resolve() if Path(path).is_symlink() else Path(path)
    if target.is_dir():
        raise LexmapError(f"{target} is a folder; name a file to write")
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f"{target.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        with draft.open("wb") as stored, compressing(stored, target.suffix.lower()) as stream:
            yield stream
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
