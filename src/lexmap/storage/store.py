"""Making a stored folder: locked, resumable, and in place only once it is complete."""

import hashlib
import json
import os
import shutil
import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np

from lexmap import progress
from lexmap.errors import LexmapError, StoppedError
from lexmap.files import StrPath
from lexmap.options import flag
from lexmap.storage.folder import FORMAT_VERSION, MANIFEST, Folder, checksum, read_manifest
from lexmap.storage.partial import is_occupied, locked
from lexmap.storage.temporary import temporary_folder

if TYPE_CHECKING:
    import pyarrow as pa


@dataclass(frozen=True)
class Draft:
    """Where a result is being made."""

    path: Path
    """Starts empty, and becomes the result."""
    scratch: Path
    """Survives an interruption, for a run of the same recipe to resume from."""

    def save_array(self, name: str, array: np.ndarray) -> None:
        with (self.path / name).open("wb") as stream:
            # Given a real file, NumPy can lose its end on a full disk and raise no error.
            np.save(SimpleNamespace(write=stream.write), array, allow_pickle=False)

    def save_table(self, name: str, table: "pa.Table") -> None:
        import pyarrow as pa

        with pa.ipc.new_file(str(self.path / name), table.schema) as writer:
            writer.write_table(table)

    def save_json(self, name: str, value: Any) -> None:
        (self.path / name).write_text(json.dumps(value, ensure_ascii=False), encoding="utf-8")


Make = Callable[[Draft], Mapping[str, Any]]
"""Writes the files, and returns the folder's details."""


def digest(value: Any) -> str:
    """A short stand-in for any JSON value, such as the fingerprints of many files."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:20]


def store(
    target: StrPath | None,
    kind: str,
    recipe: Mapping[str, Any],
    make: Make,
    *,
    force: bool = False,
    again: bool = False,
    patient: bool = False,
) -> Folder:
    """The result of a recipe, made by `make` unless the target already holds it.

    The recipe holds the options that affect the result, and a digest under `inputs`. With no
    target, the result is a temporary folder that lives as long as the returned object.

    `again` replaces a result of the same recipe too. A `patient` call is for a shared cache: it
    waits for another writer instead of failing, and reuses a result without saying so.
    """
    recipe = json.loads(json.dumps(recipe, default=str))
    if target is None:
        return _store_temporarily(kind, recipe, make)
    target, key = Path(target), digest(recipe)
    _refuse_foreign(target, kind)
    if os.path.ismount(target.resolve()):
        raise LexmapError(f"{target} is a whole disk or volume; name a folder inside it with -o")
    with locked(target, patient=patient) as partial:
        draft = Draft(partial.result, partial.scratch(key))
        if is_occupied(target):
            existing = read_manifest(target)
            if _is_reusable(existing, recipe, force) and not again:
                shutil.rmtree(draft.scratch, ignore_errors=True)  # Left by a kill at the very end.
                if not patient:
                    progress.note(f"{target} is up to date")
                return existing
        partial.start(key)
        try:
            _complete(draft, kind, recipe, make)
        except LexmapError as error:
            if not isinstance(error, StoppedError):
                partial.clear()  # The same recipe would fail again.
            raise
        _refuse_foreign(target, kind)  # Hours may have passed.
        partial.finish()
    return read_manifest(target)


@contextmanager
def container(target: Path, kind: str) -> Iterator[None]:
    """Hold a folder whose parts are stored one by one, as those of `build` are."""
    _refuse_foreign(target, kind)
    with locked(target) as partial:
        if is_new := not is_occupied(target):
            partial.start()
            _complete(Draft(partial.result, partial.path), kind, {}, lambda draft: {})
            partial.target.mkdir(exist_ok=True)
            shutil.move(partial.result / MANIFEST, target / MANIFEST)
        try:
            yield
        finally:
            if is_new and [entry.name for entry in target.iterdir()] == [MANIFEST]:
                (target / MANIFEST).unlink()
                with suppress(OSError):
                    target.rmdir()


def _refuse_foreign(target: Path, kind: str) -> None:
    """Only an empty place, or a stored thing of the same kind, may be written over."""
    if target == Path("-"):
        raise LexmapError(f"a {kind} is stored in a folder of its own; name one with -o")
    if not is_occupied(target):
        return
    if not (target / MANIFEST).is_file():
        raise LexmapError(f"{target} holds something that lexmap did not make; choose another -o")
    if (found := read_manifest(target).kind) != kind:
        raise LexmapError(f"{target} holds a {found}, not a {kind}; choose another -o")


def _is_reusable(existing: Folder, recipe: dict[str, Any], force: bool) -> bool:
    try:
        _check_recipe(existing, recipe)
        existing.check_files()
    except LexmapError:
        if force:
            return False
        raise
    return True


def _check_recipe(existing: Folder, recipe: dict[str, Any]) -> None:
    changes = [
        "other inputs" if name == "inputs" else f"another {flag(name)}"
        for name in {**recipe, **existing.recipe}
        if recipe.get(name) != existing.recipe.get(name)
    ]
    if changes:
        raise LexmapError(
            f"{existing.path} was made with {' and '.join(changes[:3])}; "
            "add --force to replace it, or choose another -o"
        )


def _store_temporarily(kind: str, recipe: dict[str, Any], make: Make) -> Folder:
    with ExitStack() as stack:
        root = stack.enter_context(temporary_folder())
        draft = Draft(root / kind, root / "scratch")
        draft.path.mkdir()
        draft.scratch.mkdir()
        _complete(draft, kind, recipe, make)
        shutil.rmtree(draft.scratch, ignore_errors=True)
        folder = read_manifest(draft.path)
        weakref.finalize(folder, stack.pop_all().close)
    return folder


def _complete(draft: Draft, kind: str, recipe: dict[str, Any], make: Make) -> None:
    details = dict(make(draft))
    files = {
        file.relative_to(draft.path).as_posix(): file
        for file in sorted(draft.path.rglob("*"))
        if file.is_file()
    }
    manifest = {
        "kind": kind,
        "format": FORMAT_VERSION,
        "recipe": recipe,
        "files": {name: file.stat().st_size for name, file in files.items()},
        "checksums": {name: checksum(file) for name, file in files.items()},
        "details": details,
    }
    (draft.path / MANIFEST).write_bytes(json.dumps(manifest, indent=1, default=str).encode())
