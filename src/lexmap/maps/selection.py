"""Which keys a map shows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from lexmap import progress
from lexmap.errors import LexmapError
from lexmap.files import StrPath
from lexmap.hierarchy.hierarchy import Hierarchy
from lexmap.maps.options import MapOptions
from lexmap.maps.subject import Subject
from lexmap.model.model import Model
from lexmap.tables import read_list, read_records

DEFAULT_LIMIT = 10_000
_KEY_COLUMNS = ("key", "topic", "word")
_NO_ROWS = np.empty(0, np.int64)


@dataclass(frozen=True)
class Selection:
    rows: np.ndarray
    """Rows of the model, commonest first."""
    topics: np.ndarray
    """Rows of the hierarchy, most basic first."""
    total: int
    """How many there were to choose from."""
    noun: str
    groups: dict[str, str]
    """Those that the file of keys gives."""


def select(subject: Subject, options: MapOptions) -> Selection:
    model, hierarchy = subject.model, subject.hierarchy
    limit = options.limit or (DEFAULT_LIMIT if options.keys is None else None)
    if model is None:
        assert hierarchy is not None
        return _of_hierarchy(hierarchy, options, limit)
    selection = _of_model(model, options, limit)
    if hierarchy is None or options.only == "words":
        return selection
    topics, shown = _basic_first(hierarchy), set(model.names(selection.rows.tolist()))
    is_shown = np.array([hierarchy.topics[row] in shown for row in topics.tolist()])
    # The disk has the same topics, and then the hierarchy's others, unless keys were listed.
    others = topics[~is_shown] if options.keys is None else _NO_ROWS
    return replace(selection, topics=np.concatenate([topics[is_shown], others])[:limit])


def _of_model(model: Model, options: MapOptions, limit: int | None) -> Selection:
    def find(key: str) -> int | None:
        row = int(model.rows([key], options.only)[0])
        return None if row < 0 else row

    if options.keys is None:
        only = options.only or ("topics" if model.topics else "words")
        rows, groups = np.arange(len(model))[model.span(only)], {}
    else:
        listed = _listed(options.keys, find)
        rows = np.array(list(listed))
        groups = dict(zip(model.names(listed), listed.values(), strict=True))
    rows = rows[np.argsort(-model.counts[rows], kind="stable")][:limit]
    is_topic = rows >= len(model.words)
    if is_topic.all():
        return Selection(rows, _NO_ROWS, len(model.topics), "topics", groups)
    if is_topic.any():
        return Selection(rows, _NO_ROWS, len(model), "keys", groups)
    return Selection(rows, _NO_ROWS, len(model.words), "words", groups)


def _of_hierarchy(hierarchy: Hierarchy, options: MapOptions, limit: int | None) -> Selection:
    if options.only == "words":
        raise LexmapError("a hierarchy has no words; give a model, or omit --only")
    topics, groups = _basic_first(hierarchy), {}
    if options.keys is not None:
        listed = _listed(options.keys, hierarchy.names.find)
        topics = topics[np.isin(topics, list(listed))]
        groups = {hierarchy.topics[row]: group for row, group in listed.items()}
    return Selection(_NO_ROWS, topics[:limit], len(hierarchy), "topics", groups)


def _basic_first(hierarchy: Hierarchy) -> np.ndarray:
    return np.argsort(hierarchy.depths, kind="stable")


def _listed(keys: str | Path | Sequence[str], find: Callable[[str], int | None]) -> dict[int, str]:
    """The group of each row that a file or list names."""
    if isinstance(keys, str | Path):
        source, entries = keys, _read_keys(keys, find)
    else:
        source, entries = "the list", [(key, "") for key in keys]
    found = [(find(key), key, group) for key, group in entries]
    unknown = [repr(key) for row, key, _ in found if row is None]
    examples = ", ".join(unknown[:3])
    if len(unknown) == len(entries):
        cause = f"has no known key, having tried {examples}" if unknown else "is empty"
        remedy = "list a word or topic on each line, or in a column headed key"
        raise LexmapError(f"{source} {cause}; {remedy}")
    if unknown:
        progress.warn(f"{len(unknown):,} of the keys in {source} are unknown, such as {examples}")
    return {row: group for row, _, group in found if row is not None}


def _read_keys(path: StrPath, find: Callable[[str], int | None]) -> list[tuple[str, str]]:
    for column in _KEY_COLUMNS:
        records = read_records(path, column)
        if records and len(records[0]) > 1:
            return [(row[column], row.get("group", "")) for row in records if row[column]]
    keys = read_list(path)
    # `word` is a header above the keys, but among them it is a key.
    for place, key in enumerate(keys[:-1]):
        if key.casefold() in _KEY_COLUMNS:
            del keys[: place + 1]
            break
        if find(key) is not None:
            break
    return [(key, "") for key in keys]
