"""Which keys a map shows."""

from collections.abc import Callable
from dataclasses import dataclass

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
    nothing = np.empty(0, np.int64)
    if model is None:
        assert hierarchy is not None
        if options.only == "words":
            raise LexmapError("a hierarchy has no words; give a model, or omit --only")
        topics, groups = _basic_first(hierarchy), {}
        if options.keys is not None:
            listed = _listed(options.keys, hierarchy.names.find)
            topics = topics[np.isin(topics, list(listed))]
            groups = {hierarchy.topics[row]: group for row, group in listed.items()}
        return Selection(nothing, topics[:limit], len(hierarchy), "topics", groups)

    rows, groups = _candidates(model, options)
    rows = rows[np.argsort(-model.counts[rows], kind="stable")][:limit]
    is_topic = rows >= len(model.words)
    noun, total = ("words", len(model.words)) if not is_topic.any() else ("keys", len(model))
    if is_topic.all():
        noun, total = "topics", len(model.topics)
    topics = nothing
    if hierarchy is not None and options.only != "words":
        topics = _basic_first(hierarchy)
        shown = set(model.names(rows.tolist()))
        is_shown = np.array([hierarchy.topics[row] in shown for row in topics.tolist()])
        # The disk has the same topics, and then those of the hierarchy that the model lacks.
        topics = topics[is_shown if options.keys else np.argsort(~is_shown, kind="stable")][:limit]
    return Selection(rows, topics, total, noun, groups)


def _candidates(model: Model, options: MapOptions) -> tuple[np.ndarray, dict[str, str]]:
    if options.keys is None:
        only = options.only or ("topics" if model.topics else "words")
        return np.arange(len(model))[model.span(only)], {}

    def find(key: str) -> int | None:
        row = int(model.rows([key], options.only)[0])
        return None if row < 0 else row

    listed = _listed(options.keys, find)
    return np.array(list(listed)), dict(zip(model.names(listed), listed.values(), strict=True))


def _basic_first(hierarchy: Hierarchy) -> np.ndarray:
    return np.argsort(hierarchy.depths, kind="stable")


def _listed(path: StrPath, find: Callable[[str], int | None]) -> dict[int, str]:
    """The group of each row that the file names."""
    entries = _read_keys(path, find)
    found = [(find(key), key, group) for key, group in entries]
    unknown = [repr(key) for row, key, _ in found if row is None]
    examples = ", ".join(unknown[:3])
    if len(unknown) == len(entries):
        cause = f"has no known key, having tried {examples}" if unknown else "is empty"
        raise LexmapError(f"{path} {cause}; list a word or topic on each line")
    if unknown:
        progress.warn(f"{len(unknown):,} of the keys in {path} are unknown, such as {examples}")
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
