"""Folders in the system's temporary folder. What a killed process leaves, the next one removes."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PREFIX = "lexmap-"
_LOCK = "in-use.lock"
_MARK = "is-temporary"


@contextmanager
def temporary_folder() -> Iterator[Path]:
    from filelock import FileLock

    for mark in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/{_MARK}"):
        # The lock is refused while its process lives, and also if it is another user's.
        with suppress(OSError), FileLock(mark.with_name(_LOCK), timeout=0):
            shutil.rmtree(mark.parent)
    with (
        tempfile.TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True) as root,
        FileLock(Path(root, _LOCK), thread_local=False),
    ):
        Path(root, _MARK).touch()
        folder = Path(root, "work")
        folder.mkdir()
        yield folder
