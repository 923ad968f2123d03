"""Reading a stored folder, and refusing one that is damaged, foreign or too new."""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from lexmap.errors import LexmapError
from lexmap.files import StrPath

if TYPE_CHECKING:
    import pyarrow as pa

MANIFEST = "lexmap.json"
PREVIOUS = "previous"
FORMAT_VERSION = 1
CONTAINERS = ("build", "tuning")
"""Kinds that hold other stored things, each in a folder named after its kind."""
_MANIFEST_FIELDS = {"kind": str, "recipe": dict, "files": dict, "details": dict, "checksums": dict}
_CHECKED_BYTES = 2**20
"""A checksum covers only the start of a large file, so that a query never reads all of it."""


@dataclass(frozen=True)
class Folder:
    """A complete stored result."""

    path: Path
    kind: str
    recipe: dict[str, Any]
    """The options and a digest of the inputs: the same recipe gives the same result."""
    files: dict[str, int]
    """The size of each file that lexmap wrote."""
    details: dict[str, Any]
    """Whatever else the kind keeps, such as counts."""
    checksums: dict[str, int] = field(default_factory=dict)

    def has(self, name: str) -> bool:
        return name in self.files

    def has_part(self, kind: str) -> bool:
        """Whether a `build` or `tuning` folder holds a stored thing of the kind."""
        return _whereabouts(self.path / kind).exists()

    def array(self, name: str) -> np.ndarray:
        """A `.npy` file, memory-mapped and read-only."""
        with self._reading(name) as path:
            return np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))

    def table(self, name: str) -> "pa.Table":
        """An Arrow IPC file, memory-mapped unless it is compressed."""
        import pyarrow as pa

        with self._reading(name) as path:
            return pa.ipc.open_file(pa.memory_map(str(path))).read_all()

    def json(self, name: str) -> Any:
        with self._reading(name) as path:
            return json.loads(path.read_bytes())

    def damaged(self, cause: str) -> LexmapError:
        return LexmapError(
            f"the {self.kind} in {self.path} is damaged: {cause}; "
            "copy it again, or make it again with --force"
        )

    def check_files(self) -> None:
        for name, size in self.files.items():
            file = self.path / name
            if not file.is_file():
                raise self.damaged(f"{name} is missing")
            if (found := file.stat().st_size) != size:
                raise self.damaged(f"{name} has {found:,} bytes, not {size:,}")
            if name in self.checksums and checksum(file) != self.checksums[name]:
                raise self.damaged(f"{name} has changed since it was written")

    @contextmanager
    def _reading(self, name: str) -> Iterator[Path]:
        try:
            yield self.path / name
        except (ValueError, EOFError, FileNotFoundError) as error:
            raise self.damaged(f"{name} cannot be read") from error


def checksum(file: Path) -> int:
    with file.open("rb") as stream:
        return zlib.crc32(stream.read(_CHECKED_BYTES))


def read_manifest(path: Path) -> Folder:
    """The folder as its manifest describes it, with its other files unchecked."""
    path = _whereabouts(path)
    if not path.exists():
        unfinished = partial_path(path).exists()
        remedy = "run the command that makes it to its end" if unfinished else "check the path"
        raise LexmapError(f"{path} does not exist; {remedy}")
    if not (path / MANIFEST).is_file():
        raise LexmapError(f"{path} was not made by lexmap, as it has no {MANIFEST}; check the path")
    try:
        fields = {"checksums": {}, **json.loads((path / MANIFEST).read_bytes())}
        if fields["format"] > FORMAT_VERSION:
            raise LexmapError(
                f"{path} has format {fields['format']}, and this lexmap reads up to "
                f"{FORMAT_VERSION}; upgrade lexmap"
            )
        if not all(isinstance(fields[name], kind) for name, kind in _MANIFEST_FIELDS.items()):
            raise TypeError
    except (ValueError, KeyError, TypeError) as error:
        raise LexmapError(
            f"{path / MANIFEST} is damaged; copy the folder again, or delete it and make it again"
        ) from error
    return Folder(path, **{name: fields[name] for name in _MANIFEST_FIELDS})


def open_folder(path: StrPath, *kinds: str) -> Folder:
    """Open a stored thing of one of the kinds, or the first such part of a build or a tuning."""
    folder = read_manifest(Path(path))
    if folder.kind in CONTAINERS and folder.kind not in kinds:
        parts = [folder.path / kind for kind in kinds if folder.has_part(kind)]
        if not parts:
            raise LexmapError(f"{path} holds no {' or '.join(kinds)}; give a folder that does")
        folder = read_manifest(parts[0])
    if folder.kind not in kinds:
        raise LexmapError(f"{path} is a {folder.kind}; give a {' or '.join(kinds)} instead")
    folder.check_files()
    return folder


def stored_kind(path: StrPath) -> str | None:
    """What a path holds (`corpus`, `model`, `hierarchy`, `build`...), if lexmap made it."""
    place = _whereabouts(Path(path))
    return read_manifest(place).kind if (place / MANIFEST).is_file() else None


def _whereabouts(path: Path) -> Path:
    """A kill can fall between moving a result aside and moving its replacement in."""
    if not path.exists() and (previous := partial_path(path) / PREVIOUS).exists():
        return previous
    return path


def partial_path(target: Path) -> Path:
    """Where work on the target lives until it is complete."""
    target = target.resolve()
    return target.with_name(target.name + ".partial")
