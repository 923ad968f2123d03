"""Reading a topic list: a title per line, or a table with a `topic` column."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from lexmap.errors import LexmapError
from lexmap.files import StrPath
from lexmap.tables import read_list, read_records
from lexmap.topics.topic import Topic

MAX_TOPICS = 1_000_000
MAX_TITLE_LENGTH = 2000
"""Wikipedia allows 255 bytes, which a pasted address can triple."""

_TITLE_COLUMNS = ("topic", "topics", "title", "titles")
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
            topics[topic.key] = _merged(topics.get(topic.key, topic), topic)
    if not topics:
        raise LexmapError(f"{path} lists no topics; write a title on each line")
    if len(topics) > MAX_TOPICS:
        raise LexmapError(f"{path} lists {len(topics):,} topics; keep at most {MAX_TOPICS:,}")
    return list(topics.values())


def _rows(path: StrPath) -> Iterable[Topic]:
    for column in _TITLE_COLUMNS:
        records = read_records(path, column, keep_case=True)
        # Alone on a line, "Title" may well be a topic.
        if records is not None and (column == "topic" or any(len(row) > 1 for row in records)):
            return [_topic(record, column) for record in records]
    titles = read_list(path)
    if titles and titles[0].casefold() in _TITLE_COLUMNS:
        del titles[0]
    return [Topic(_one_line(title)) for title in titles]


def _topic(record: Mapping[str, str], title_column: str) -> Topic:
    own: dict[str, str] = {}
    columns: dict[str, str] = {}
    for name, cell in record.items():
        if name.casefold() in _OWN_COLUMNS:
            own.setdefault(_OWN_COLUMNS[name.casefold()], cell)
        elif name != title_column:
            columns[name] = cell
    aliases = map(_one_line, own.get("aliases", "").replace("\n", "|").split("|"))
    return Topic(
        _one_line(record[title_column]),
        aliases=tuple(filter(None, aliases)),
        group=_one_line(own.get("group", "")),
        columns=columns,
    )


def _one_line(cell: str) -> str:
    return " ".join(cell.split())


def _merged(first: Topic, repeat: Topic) -> Topic:
    return replace(
        first,
        aliases=tuple(dict.fromkeys(first.aliases + repeat.aliases)),
        group=first.group or repeat.group,
        columns={name: cell or repeat.columns[name] for name, cell in first.columns.items()},
    )
