"""Files of analogies and sums."""

import re
from typing import NamedTuple

from lexmap.errors import LexmapError
from lexmap.files import StrPath
from lexmap.tables import read_rows

_SPACED_SIGN = re.compile(r"((?<!\S)[-+−–]|\b\+\b)")
_TIGHT_SIGN = re.compile(r"([-+−–])")
_PROPORTION = re.compile(r"([^:]+):([^:]+)::([^:]+):([^:]+)")
_COLUMN_NAME = re.compile(r"(?:word|term|topic)?[\W_]*([a-d1-4])|answer|expected")
_PLACES = dict(zip("abcd1234", [0, 1, 2, 3] * 2, strict=True))


class Question(NamedTuple):
    """`a b c d` is the sum `b - a + c = d`."""

    section: str
    terms: tuple[str, ...]
    signs: tuple[int, ...]
    answer: str


def read_questions(path: StrPath) -> list[Question]:
    questions: list[Question] = []
    section, columns = "", None
    for row in read_rows(path):
        cells = [cell for cell in row if cell]
        if cells[0].startswith("#"):
            continue
        if cells[0].startswith(":"):
            section = " ".join(cells).lstrip(": ")
        elif not questions and (named := _named_columns(row)):
            columns = named
        else:
            if columns and len(cells) > 1:
                picked = [row[at] if at < len(row) else "" for at in columns]
                cells, section = list(filter(None, picked[:4])), "".join(picked[4:]) or section
            if question := _parse(section, cells):
                questions.append(question)
            elif questions:  # Above the first question, it is a title.
                raise _not_a_question(path, f'the line "{" ".join(cells)[:80]}"')
    if not questions:
        raise _not_a_question(path, "no question")
    return questions


def _named_columns(row: list[str]) -> list[int] | None:
    """If the row is a header: the columns of a, b, c and d, and of the section if it has one."""
    names = [cell.casefold() for cell in row]
    matches = enumerate(map(_COLUMN_NAME.fullmatch, names))
    columns = {_PLACES[match[1] or "d"]: at for at, match in matches if match}
    if len(columns) < 4:
        return None
    sections = [at for at, name in enumerate(names) if name in ("section", "category")]
    return [columns[place] for place in range(4)] + sections[:1]


def _parse(section: str, cells: list[str]) -> Question | None:
    line = ", ".join(cells)
    if len(cells) != 4 and "=" in line:
        return _parse_sum(section, line)
    if len(cells) == 1:
        proportion = _PROPORTION.fullmatch(line)
        cells = [term.strip() for term in proportion.groups()] if proportion else line.split()
    if len(cells) != 4:
        return None
    return Question(section, tuple(cells[:3]), (-1, 1, 1), cells[3])


def _parse_sum(section: str, line: str) -> Question | None:
    total, _, answer = (side.strip() for side in line.rpartition("="))
    # Once some sign has spaces around it, a hyphen without them belongs to its word.
    is_spaced = any(sign in total.split() for sign in "-+−–")
    parts = [part.strip() for part in (_SPACED_SIGN if is_spaced else _TIGHT_SIGN).split(total)]
    parts = ["+", *parts] if parts[0] else parts[1:]
    signs = tuple(1 if sign == "+" else -1 for sign in parts[::2])
    is_whole = answer and len(signs) > 1 and all(parts)
    return Question(section, tuple(parts[1::2]), signs, answer) if is_whole else None


def _not_a_question(path: StrPath, found: str) -> LexmapError:
    return LexmapError(
        f"{path} has {found}; write each as four words, such as man king woman queen, "
        "or as a sum, such as poland + capital = warsaw"
    )
