"""Users' files: opening, decoding, recognising again, and writing whole or not at all."""

import os
import re
import sys
import uuid
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO, TypeAlias

from lexmap.errors import LexmapError

StrPath: TypeAlias = str | os.PathLike[str]

# What editors and spreadsheets save in. Rarer ones would only win short texts by chance.
_ENCODINGS = """
    utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be
    cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 cp1257 cp1258 cp874
    iso8859-2 iso8859-5 iso8859-6 iso8859-7 iso8859-15 koi8-r koi8-u cp437 cp850 cp852 cp866
    mac-roman mac-cyrillic cp932 euc-jp gb18030 big5 cp949
"""
_SIGNATURES = {
    "gz": rb"\x1f\x8b",
    "bz2": rb"BZh[1-9][1\x17]",
    "xz": rb"\xfd7zXZ",
    "zst": rb"\x28\xb5\x2f\xfd",
}
COMPRESSED_SUFFIXES = tuple(f".{name}" for name in _SIGNATURES)
# The decompressors that xopen chooses among have no base class in common.
_DECOMPRESSION_ERRORS = ("error", "BadGzipFile", "IsalError", "LZMAError", "OSError", "ZstdError")


class DamagedFileError(LexmapError):
    """A file that does not decompress."""

    def __init__(self, path: StrPath, cause: str) -> None:
        super().__init__(path, cause)
        self.path, self.problem = path, f"is {cause}; get a whole copy"

    def __str__(self) -> str:
        return f"{self.path} {self.problem}"


def compression_of(head: bytes) -> str | None:
    return next((name for name, start in _SIGNATURES.items() if re.match(start, head)), None)


@contextmanager
def open_binary(path: StrPath) -> Iterator[BinaryIO]:
    """Open a file for reading, decompressing gzip, bzip2, xz and Zstandard whatever its name."""
    with open(path, "rb") as stored:
        if not (compression := compression_of(stored.peek(6))):
            yield stored
            return
        from xopen import xopen

        try:
            with xopen(stored, "rb", threads=0, format=compression) as stream:
                yield stream
        except EOFError as error:
            raise DamagedFileError(path, "cut off") from error
        except Exception as error:
            if type(error).__name__ not in _DECOMPRESSION_ERRORS or getattr(error, "errno", None):
                raise
            raise DamagedFileError(path, "damaged") from error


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

    guesses = chardet.detect_all(
        data,
        ignore_threshold=True,
        include_encodings=_ENCODINGS.split(),
        max_bytes=len(data),
        compat_names=False,
    )
    # A few accents say little, and then the commonest encoding is the best bet.
    best = max(guesses, key=lambda g: g["confidence"] * (2.5 if g["encoding"] == "cp1252" else 1))
    return best["encoding"]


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
        with draft.open("wb") as stored, _compressing(stored, target.suffix.lower()) as stream:
            yield stream
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _compressing(stream: BinaryIO, suffix: str) -> AbstractContextManager[BinaryIO]:
    if suffix not in COMPRESSED_SUFFIXES:
        return nullcontext(stream)
    from xopen import xopen

    return xopen(stream, "wb", threads=0, format=suffix[1:])
