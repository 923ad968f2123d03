"""Reading a topic list: a title per line, or a table with a `topic` column."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from lexmap.errors import LexmapError
from lexmap.files import StrPath
from lexmap.tables import read_list, read_records, read_rows
from lexmap.topics.topic import Topic

MAX_TOPICS = 1_000_000
MAX_TITLE_LENGTH = 2000
"""Wikipedia allows 255 bytes, which a pasted address can triple."""

_OTHER_TITLE_COLUMNS = ("topics", "title", "titles")
_OWN_COLUMNS = {"aliases": "aliases", "alias": "aliases", "group": "group", "groups": "group"}


def read_topic_list(path: StrPath) -> list[Topic]:
    """The topics in the file's order, with repeated rows merged."""
    topics: dict[str, Topic] = {}
    for topic in _rows(path):
        if len(topic.key) > MAX_TITLE_LENGTH:
            raise LexmapError(
                f"{path} has a title of {len(topic.key):,} characters, which begins "
                f"{topic.key[:40]!r}; give a title per line, or a table with a topic column"
            )
        if topic.key:
            topics[topic.key] = _merged(topics[topic.key], topic) if topic.key in topics else topic
    if not topics:
        raise LexmapError(f"{path} lists no topics; write a title on each line")
    if len(topics) > MAX_TOPICS:
        raise LexmapError(f"{path} lists {len(topics):,} topics; keep at most {MAX_TOPICS:,}")
    return list(topics.values())


def _rows(path: StrPath) -> Iterable[Topic]:
    column, records = "topic", read_records(path, "topic", keep_case=True)
    if records is None:
        header = {cell.casefold() for row in read_rows(path)[:1] for cell in row}
        column = next((name for name in _OTHER_TITLE_COLUMNS if name in header), "")
        if not column and len(header) > 1 and not header.isdisjoint(_OWN_COLUMNS):
            raise LexmapError(f"{path} has no topic column; put topic above the titles")
        records = read_records(path, column, keep_case=True) if column else None
    if records is None:
        return [Topic(_one_line(title)) for title in read_list(path)]
    return _topics(records, column) if records else []


def _topics(records: Sequence[Mapping[str, str]], title_column: str) -> list[Topic]:
    own = {_OWN_COLUMNS.get(name.casefold()): name for name in reversed(list(records[0]))}
    alias_column, group_column = own.get("aliases", ""), own.get("group", "")
    others = [n for n in records[0] if n != title_column and n.casefold() not in _OWN_COLUMNS]
    return [
        Topic(
            _one_line(record[title_column]),
            _aliases(record.get(alias_column, "")),
            _one_line(record.get(group_column, "")),
            {name: record[name] for name in others},
        )
        for record in records
    ]


def _aliases(cell: str) -> tuple[str, ...]:
    aliases = map(_one_line, cell.replace("\n", "|").split("|"))
    return tuple(dict.fromkeys(filter(None, aliases)))


def _one_line(cell: str) -> str:
    return " ".join(cell.split())


def _merged(first: Topic, repeat: Topic) -> Topic:
    return replace(
        first,
        aliases=tuple(dict.fromkeys(first.aliases + repeat.aliases)),
        group=first.group or repeat.group,
        columns={name: cell or repeat.columns[name] for name, cell in first.columns.items()},
    )
