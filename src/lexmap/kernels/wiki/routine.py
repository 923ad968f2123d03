"""Compiling a kernel that is made of many functions, each of them once."""

from types import SimpleNamespace
from typing import Any, cast

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.extending import register_jitable

from lexmap.kernels.jit import Function


def routine(function: Function) -> Function:
    """A piece of a kernel that is compiled once, where a `helper` is for each constant argument."""
    compile_ = register_jitable(
        pipeline_class=_PieceCompiler,
        error_model="numpy",
        no_rewrites=True,
        no_cpython_wrapper=True,
        no_cfunc_wrapper=True,
        _nrt=False,
    )
    return cast(Function, compile_(function))


class _Piece(JITCodeLibrary):
    """Code that is optimised and built only within the kernel that it ends up in.

    Numba would build it again with each of its callers, which doubles the time to compile.
    """

    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _PieceCompiler(Compiler):
    def __init__(self, typing: Any, target: Any, library: None, *rest: Any) -> None:
        super().__init__(typing, target, _Piece(target.codegen(), "piece"), *rest)
