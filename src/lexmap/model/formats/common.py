"""What the readers of all vector files share."""

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from lexmap import progress
from lexmap.errors import LexmapError
from lexmap.model.model import Model
from lexmap.model.subwords import Subwords


class DamageError(Exception):
    """What is wrong with a file. `read_vector_file` adds its name and the remedy."""


def check_count(found: int, promised: int) -> None:
    if found < promised:
        raise DamageError(f"it is cut off after {found:,} of the {promised:,} keys in its header")
    if found > promised:
        raise DamageError(f"it has {found:,} keys, but its header says {promised:,}")


def assemble(
    path: Path,
    format: str,
    keys: Sequence[bytes],
    spaces: Mapping[str, np.ndarray],
    counts: np.ndarray | None = None,
    subwords: Subwords | None = None,
) -> Model:
    """The model of a file's rows, once they are known to be finite and their keys distinct."""
    if not keys:
        raise LexmapError(f"{path} holds no vectors; check the path")
    words = _decode(path, keys)
    with np.errstate(over="ignore", invalid="ignore"):
        for rows in spaces.values():
            if not (is_finite := np.isfinite(np.vecdot(rows, rows))).all():
                word = words[is_finite.argmin()]
                raise DamageError(f"the vector of {word!r} holds NaN or a huge number")
    model = Model(
        words=words,
        counts=np.zeros(len(words), np.int64) if counts is None else counts,
        spaces=spaces,
        space="input",
        subwords=subwords,
        details={"format": format},
    )
    return model if len(set(words)) == len(words) else _without_repeats(path, model)


def _decode(path: Path, keys: Sequence[bytes]) -> list[str]:
    try:
        return [key.decode() for key in keys]
    except UnicodeDecodeError:
        # word2vec cuts long keys at a byte, even inside a character. Escapes keep them distinct.
        words = [key.decode(errors="backslashreplace") for key in keys]
    odd = [word for word, key in zip(words, keys, strict=True) if word.encode() != key]
    progress.warn(f"{path}: keys that are not UTF-8 are read as in {odd[0]} ({len(odd):,} in all)")
    return words


def _without_repeats(path: Path, model: Model) -> Model:
    firsts: dict[str, int] = {}
    repeats = [word for row, word in enumerate(model.words) if firsts.setdefault(word, row) < row]
    progress.warn(
        f"{path}: repeated keys, such as {repeats[0]!r}, keep their first vector "
        f"({len(repeats):,} in all)"
    )
    rows = list(firsts.values())
    spaces = {name: space[rows] for name, space in model.spaces.items()}
    return dataclasses.replace(model, words=list(firsts), counts=model.counts[rows], spaces=spaces)
