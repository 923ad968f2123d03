"""From what `eval` and `tune` are asked for to the exams that score it."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias

from lexmap.errors import LexmapError
from lexmap.evaluation.analogies import AnalogyExam
from lexmap.evaluation.exam import Exam
from lexmap.evaluation.groups import GroupExam
from lexmap.evaluation.pairs import PairExam
from lexmap.evaluation.questions import read_questions
from lexmap.evaluation.sets import locate_set
from lexmap.evaluation.sheets import read_sheet
from lexmap.files import StrPath
from lexmap.model.keys import Only

Sets: TypeAlias = StrPath | Iterable[StrPath] | None


def read_exams(
    pairs: Sets, analogies: Sets, groups: Sets, only: Only, limit: int | None
) -> list[Exam]:
    """Read every file first, so that a bad one is refused before any long work."""
    return [
        *(PairExam(name, read_sheet(path), only) for name, path in locate_sets(pairs, "pairs")),
        *(
            AnalogyExam(name, read_questions(path), only, limit)
            for name, path in locate_sets(analogies, "analogies")
        ),
        *(GroupExam(name, path, only) for name, path in locate_sets(groups, "groups")),
    ]


def locate_sets(given: Sets, kind: str) -> list[tuple[str, Path]]:
    """The shortest name that tells each set from the others, and its file."""
    if given is None:
        return []
    is_several = isinstance(given, Iterable) and not isinstance(given, str)
    listed = list(given) if is_several else [given]  # type: ignore[arg-type]
    if not all(isinstance(one, str | os.PathLike) for one in listed):
        raise LexmapError(f"{kind} takes a file or a list of files; save the {kind} as a table")
    paths = list(dict.fromkeys(map(os.fspath, listed)))
    names = [Path(path).name for path in paths]
    return [
        (name if names.count(name) == 1 else path, locate_set(path, kind))
        for name, path in zip(names, paths, strict=True)
    ]
