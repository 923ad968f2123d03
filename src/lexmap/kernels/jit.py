"""How every kernel is compiled and cached."""

import functools
import hashlib
import os
import pickle
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.codegen import get_host_cpu_features
from numba.core.runtime import rtsys

from lexmap import progress
from lexmap.files import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])

_FEATURES = numba.config.CPU_FEATURES
_HAS_AVX512 = "+avx512f" in (get_host_cpu_features() if _FEATURES is None else _FEATURES)
# The CPU's own width: sixteen lanes on AVX2 spill registers. Tests set LEXMAP_LANES to try both.
LANES = int(os.environ.get("LEXMAP_LANES") or (16 if _HAS_AVX512 else 8))

_configuring = threading.Lock()


class _Cache(FunctionCache):
    """Numba's cache of one kernel, with a fuller key and a quicker start."""

    has_explained = False

    def __init__(self, function: Callable[..., Any], folder: Path) -> None:
        with _configuring:
            usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
            try:
                super().__init__(function)
            finally:
                numba.config.CACHE_DIR = usual

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first import its whole compiler, which takes a fifth of a second."""
        rtsys.initialize(context)
        try:
            code = self._load_overload(signature, context)
        except (OSError, EOFError, pickle.UnpicklingError):
            self.flush()  # Forgets a damaged entry.
            code = None
        if code is None and not _Cache.has_explained:
            _Cache.has_explained = True
            progress.note("compiling for this CPU; later runs start at once")
        return code

    def save_overload(self, signature: Any, code: Any) -> None:
        with suppress(OSError):  # A full disk only costs the next run its head start.
            super().save_overload(signature, code)


def kernel(function: Function) -> Function:
    """Compile a function that releases the GIL, and keep the machine code on disk."""
    return _cached(function)


def hot_kernel(function: Function) -> Function:
    """A `kernel` that cannot allocate, and so counts no references in its loops."""
    return _cached(function, _nrt=False)


def helper(function: Function) -> Function:
    """A piece of a kernel. LLVM inlines it, which compiles far faster than Numba's inlining."""
    compile_ = numba.njit(
        forceinline=True, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True
    )
    return cast(Function, compile_(function))


def _cached(function: Function, **flags: bool) -> Function:
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **flags)(function)
    # Numba's own key sees only the function's file, so the folder's name carries the rest.
    if _can_write(root := cache_folder("kernels")):
        compiled._cache = _Cache(function, root / _source_digest(function.__module__))
    return cast(Function, compiled)


@functools.cache
def _can_write(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        progress.warn(f"every run must compile, as {folder} cannot be written; set LEXMAP_CACHE")
        return False
    return True


@functools.cache
def _source_digest(module_name: str) -> str:
    """Changes with the lanes, the module, and every kernel module that it imports from."""
    module = sys.modules[module_name]
    origins = {str(getattr(value, "__module__", "")) for value in vars(module).values()}
    imported = sorted(
        name for name in origins - {module_name} if name.startswith(f"{__package__}.")
    )
    key = f"{LANES} {[_source_digest(name) for name in imported]}".encode()
    return hashlib.sha256(key + Path(str(module.__file__)).read_bytes()).hexdigest()[:16]
