"""The share of each topic's ten nearest topics that are in its group."""

import unicodedata
from dataclasses import dataclass

import numpy as np

from lexmap.errors import LexmapError
from lexmap.evaluation.exam import Coverage, Exam, coverage
from lexmap.files import StrPath
from lexmap.model.keys import Only, fold
from lexmap.model.model import Model
from lexmap.model.nearest import nearest
from lexmap.tables import read_records, read_rows

_NEIGHBOURS = 10


@dataclass(frozen=True, kw_only=True)
class GroupScore(Coverage):
    model: str
    set: str
    share: float
    chance: float
    """The share that random vectors would get."""
    groups: dict[str, float]
    """The share within each group, the largest group first."""


class GroupExam(Exam[Model]):
    kind = "groups"

    def __init__(self, name: str, path: StrPath, only: Only) -> None:
        self.name, self.only = name, only
        self.column, members = _read_groups(path)
        self.keys = list(members)
        spellings = {_folded(group): group for group in reversed(members.values())}
        self.groups = np.array([spellings[_folded(group)] for group in members.values()])

    def covered(self, model: Model) -> np.ndarray:
        rows = self._rows(model)
        # Two spellings of one key would be each other's nearest.
        is_first = np.isin(np.arange(len(rows)), np.unique(rows, return_index=True)[1])
        return is_first & (rows >= 0)

    def answer(self, model: Model, items: np.ndarray) -> np.ndarray:
        vectors = model.vectors[self._rows(model)[items]]
        selves = np.arange(len(items))[:, None]
        neighbours, _ = nearest(vectors, vectors, min(_NEIGHBOURS, len(items) - 1), exclude=selves)
        groups = np.unique(self.groups[items], return_inverse=True)[1]
        return (groups[neighbours] == groups[:, None]).mean(axis=1)

    def report(
        self, model: Model, label: str, items: np.ndarray, covered: np.ndarray
    ) -> GroupScore:
        shares = self.answer(model, items)
        names, groups, sizes = np.unique(
            self.groups[items], return_inverse=True, return_counts=True
        )
        means = np.bincount(groups, shares) / sizes
        return GroupScore(
            model=label,
            set=self.name,
            share=float(shares.mean()),
            chance=float((sizes[groups] - 1).mean() / (len(items) - 1)),
            groups={str(names[n]): float(means[n]) for n in np.argsort(-sizes, kind="stable")},
            **coverage(items, covered),
        )

    def _rows(self, model: Model) -> np.ndarray:
        # A topic without a vector is not covered, even if a word is spelled like it.
        only = self.only or ("topics" if model.topics and self.column == "topic" else None)
        return model.rows(self.keys, only)


def _folded(group: str) -> str:
    return fold(unicodedata.normalize("NFKC", group)).rstrip(".")


def _read_groups(path: StrPath) -> tuple[str, dict[str, str]]:
    """What the keys' column is called, and each key's group. A repeated key keeps its first."""
    for column in ("topic", "word", "key"):
        if (records := read_records(path, column, "group")) is not None:
            rows = [[record[column], record["group"]] for record in records]
            break
    else:
        rows = [row[:2] for row in read_rows(path) if sum(map(bool, row)) == 2 and all(row[:2])]
        if rows and "topic" in map(str.casefold, rows[0]):
            rows = []  # A header, but its other column is not the group.
    members: dict[str, str] = {}
    for key, group in filter(all, rows):
        members.setdefault(key, group)
    if len(set(map(_folded, members.values()))) < 2:
        raise LexmapError(
            f"{path} does not sort keys into two or more groups; "
            "give it a topic (or word) column and a group column"
        )
    return column, members
