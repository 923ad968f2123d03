"""`TARGET.partial/`: the locked folder where work in progress lives."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from lexmap.errors import LexmapError
from lexmap.storage.folder import MANIFEST, PREVIOUS, partial_path, read_manifest

_LOCK = "lexmap.lock"


@dataclass(frozen=True)
class Partial:
    target: Path
    path: Path

    @property
    def result(self) -> Path:
        return self.path / "result"

    def scratch(self, key: str) -> Path:
        return self.path / f"scratch-{key}"

    def start(self, key: str = "") -> None:
        """Make an empty result, and the scratch folder of the key. Other keys' work goes."""
        self.clear(keep=self.scratch(key))
        self.result.mkdir()
        self.scratch(key).mkdir(exist_ok=True)

    def clear(self, keep: Path | None = None) -> None:
        for entry in self.path.iterdir():
            if entry.is_dir() and entry != keep:
                shutil.rmtree(entry, ignore_errors=True)

    def finish(self) -> None:
        """Swap the result in. That takes two steps, so `recover` can see to a kill between them."""
        try:
            if self.target.exists():
                _flush(self.result)  # Or a power cut could take both the old and the new.
                self.target.rename(self.path / PREVIOUS)
            self.result.rename(self.target)
        finally:
            self.recover()
        self.clear()

    def recover(self) -> None:
        """Put back a result that was moved aside, or else what the user had added to it."""
        previous = self.path / PREVIOUS
        if (previous / MANIFEST).exists():
            if not self.target.exists():
                previous.rename(self.target)
                return
            ours = {name.partition("/")[0] for name in read_manifest(previous).files}
            for entry in previous.iterdir():
                if entry.name not in ours and not (self.target / entry.name).exists():
                    entry.rename(self.target / entry.name)
        shutil.rmtree(previous, ignore_errors=True)

    def tidy(self) -> None:
        """Leave only what a later run can resume from."""
        shutil.rmtree(self.result, ignore_errors=True)
        for scratch in self.path.glob("scratch-*"):
            if not any(entry.is_file() for entry in scratch.rglob("*")):
                shutil.rmtree(scratch)
        if not any(entry.is_dir() for entry in self.path.iterdir()):
            with suppress(OSError):  # Windows removes a lock file only as it is released.
                (self.path / _LOCK).unlink()


def _flush(folder: Path) -> None:
    for file in filter(Path.is_file, folder.rglob("*")):
        with file.open("r+b") as stream:
            os.fsync(stream.fileno())


def is_occupied(path: Path) -> bool:
    return path.exists() and (not path.is_dir() or any(path.iterdir()))


@contextmanager
def locked(target: Path, *, patient: bool = False) -> Iterator[Partial]:
    from filelock import FileLock, Timeout

    if Path.cwd().is_relative_to(target.resolve()):
        raise LexmapError(f"{target} is or holds the current folder; name a new folder with -o")
    partial = Partial(target.resolve(), partial_path(target))
    lock_file = partial.path / _LOCK
    if is_occupied(partial.path) and not lock_file.exists():
        raise LexmapError(f"{partial.path} is there, and lexmap did not make it; choose another -o")
    partial.path.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(lock_file, timeout=-1 if patient else 0).acquire()
    except Timeout:
        raise LexmapError(
            f"another lexmap command is writing {target}; wait for it, or choose another -o"
        ) from None
    try:
        with lock:
            partial.recover()
            try:
                yield partial
            finally:
                partial.tidy()
    finally:
        with suppress(OSError):
            if is_occupied(partial.path):
                lock_file.touch()  # It also marks the folder as ours.
            else:
                partial.path.rmdir()
