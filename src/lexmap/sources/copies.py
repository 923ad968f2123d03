"""Files with the same bytes."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Hashable
from contextlib import suppress
from operator import attrgetter

from lexmap.sources.formats import SourceFile

_START_BYTES = 1 << 16


def find_copies(files: list[SourceFile]) -> set[SourceFile]:
    """Of each set of equal files, all but the one with the shortest name."""
    groups = [[file for file in files if file.size]]
    # The cheapest test comes first, so that few files are read whole.
    for key in (attrgetter("size"), _start_digest, _digest):
        groups = [same for group in groups for same in _alike(group, key)]
    return {file for same in groups for file in sorted(same, key=lambda f: len(f.name))[1:]}


def _alike(
    files: list[SourceFile], key: Callable[[SourceFile], Hashable]
) -> list[list[SourceFile]]:
    groups = defaultdict(list)
    for file in files:
        with suppress(OSError):  # Reading will report it.
            groups[key(file)].append(file)
    return [group for group in groups.values() if len(group) > 1]


def _start_digest(file: SourceFile) -> bytes:
    with file.path.open("rb") as stream:
        return hashlib.sha256(stream.read(_START_BYTES)).digest()


def _digest(file: SourceFile) -> bytes:
    with file.path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").digest()
