"""Which fields of a record hold its text and its title."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from lexmap.sources.document import Findings
from lexmap.sources.formats import UnreadableError
from lexmap.sources.plain.texts import Texts

_TEXT_NAMES = ("text", "content", "body")
_TITLE_NAMES = ("title", "name")


def text_name(names: Iterable[str], wanted: str | None) -> str | None:
    return _among(names, [wanted] if wanted else _TEXT_NAMES)


def title_name(names: Iterable[str]) -> str | None:
    return _among(names, _TITLE_NAMES)


def count_empty(count: int, findings: Findings) -> None:
    if count:
        findings.left_out["records without text"] += count


def no_text_field(names: Iterable[str], wanted: str | None) -> UnreadableError:
    listed = ", ".join([name[:30] for name in names if name.strip()][:12]) or "none"
    return UnreadableError(
        f"it has no field {wanted or 'text'!r}; name the one with the text in --text-field "
        f"(it has: {listed})"
    )


def texts_of(source: str, records: Sequence[Any], wanted: str | None, findings: Findings) -> Texts:
    """The records that have text. A record that is a string or a list is all text."""
    if set(map(type, records)) != {dict}:
        key = wanted or "text"
        records = [record if isinstance(record, dict) else {key: record} for record in records]
    names = dict.fromkeys(name for record in records[:1000] for name in record)
    if (name := text_name(names, wanted)) is None:
        raise no_text_field(names, wanted)
    texts = _column(records, name)
    count_empty(texts.count(""), findings)
    titles = _column(records, title_name(names))
    urls = [
        url if url.startswith("http") else "" for url in _column(records, _among(names, ["url"]))
    ]
    return Texts(source, list(map(str.strip, titles)), texts, urls)


def _among(names: Iterable[str], choices: Sequence[str]) -> str | None:
    """The first choice that is among the names, as spelled there."""
    names = list(names)
    by_key = {_key(name): name for name in reversed(names)}
    found = (choice if choice in names else by_key.get(_key(choice)) for choice in choices)
    return next(filter(None, found), None)


def _key(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.casefold())


def _column(records: Sequence[dict[str, Any]], name: str | None) -> list[str]:
    if name is None:
        return [""] * len(records)
    values: list[Any] = [record.get(name) for record in records]
    return values if set(map(type, values)) == {str} else list(map(_as_text, values))


def _as_text(value: Any) -> str:
    if isinstance(value, list):
        parts = [part if isinstance(part, str) else _words(part) for part in value]
        are_sentences = 2 * sum(" " in part for part in parts) > len(parts)
        return ("\n" if are_sentences else " ").join(parts)
    return "" if value is None or isinstance(value, dict | bool) else str(value)


def _words(value: Any) -> str:
    return " ".join(w for w in value if isinstance(w, str)) if isinstance(value, list) else ""
