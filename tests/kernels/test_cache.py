"""Compiled kernels are kept on disk, and trouble with that only costs time."""

import os
import subprocess
import sys

KERNEL = "import numpy, lexmap.kernels.sampling as k; print(len(k.alias_table(numpy.ones(3))))"


def compile_note(cache):
    environment = {**os.environ, "LEXMAP_CACHE": str(cache)}
    command = [sys.executable, "-c", KERNEL]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.stdout == "3\n", done.stderr
    return done.stderr


def test_a_kernel_is_compiled_once_and_again_if_its_file_is_damaged(tmp_path):
    assert "compiling" in compile_note(tmp_path)
    assert compile_note(tmp_path) == ""
    for file in tmp_path.rglob("*.nb?"):
        file.write_bytes(file.read_bytes()[:30])
    assert "compiling" in compile_note(tmp_path)
    assert compile_note(tmp_path) == ""


def test_a_cache_that_cannot_be_written_is_a_warning(tmp_path):
    (tmp_path / "file").touch()
    assert "set LEXMAP_CACHE" in compile_note(tmp_path / "file")
