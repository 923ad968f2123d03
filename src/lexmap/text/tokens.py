"""Text to tokens and sentences. Queries use this, so it imports no Numba."""

import functools
from collections.abc import Callable, Sized
from typing import Any, NamedTuple

import numpy as np

from lexmap.kernels import boundaries
from lexmap.kernels.boundaries import Rule
from lexmap.text import characters, languages

# None of these is a word that ends a sentence in a major language, so one list serves all.
_ABBREVIATIONS = (
    "Mr Mrs Ms Messrs Dr Dra Prof Rev Hon St Mt Ft Jr Sr Sra Gen Col Lt Maj Sgt Capt Gov Sen Mme "
    "Mlle MM Hr Fr Sig Dott Ing Ph Bd Abb Kap Figs Eq Eqs Sect Chap Sept mr mrs dr prof dott vs cf "
    "viz approx incl resp ca bzw vgl ggf sog evtl inkl geb им ул см проф डॉ"
)
_UNELIDED = "aujourd Aujourd presqu Presqu quelqu Quelqu prud Prud Qur qur"


class Scan(NamedTuple):
    edges: np.ndarray
    """The start and the end of each token in turn, in bytes."""
    breaks: np.ndarray
    """The number of tokens before each break between sentences."""


def tokenize(text: str, language: str | None = None, *, pretokenized: bool = False) -> list[str]:
    """The tokens of a short text as they are written, just as a corpus finds them."""
    content = text.encode(errors="replace")
    rule = _interpreted_rule(language, pretokenized)
    room = np.empty(room_to_scan(content), np.int32).data
    found = scan(boundaries.find_tokens, content, [0, len(content)], [False], rule, room)
    edges = found.edges.tolist()
    return [content[edges[edge] : edges[edge + 1]].decode() for edge in range(0, len(edges), 2)]


def room_to_scan(text: Sized) -> int:
    """The most int32 that `scan` can need. Memory that is never written to costs nothing."""
    return 4 * (len(text) + 2)


def scan(
    find: Callable[..., Any], text: Any, rows: Any, continues: Any, rule: Rule, room: Any
) -> Scan:
    """Scan rows of UTF-8 with `boundaries.find_tokens`, compiled or not, and then with ICU."""
    quarter = len(room) // 4
    edges, breaks, runs = room[: 2 * quarter], room[2 * quarter : 3 * quarter], room[3 * quarter :]
    edge_count, break_count, run_count = find(text, rows, continues, rule, edges, breaks, runs)
    edges, breaks = np.asarray(edges), np.asarray(breaks[:break_count])
    if run_count:
        cuts, cut_tokens = _word_cuts(text, edges, np.asarray(runs[:run_count]))
        edges[edge_count : edge_count + 2 * len(cuts)] = np.repeat(cuts, 2)
        edge_count += 2 * len(cuts)
        edges[:edge_count].sort(kind="stable")  # Which only has two sorted runs to merge.
        breaks += np.searchsorted(cut_tokens, breaks)
    return Scan(edges[:edge_count], breaks)


@functools.cache
def rule_for(language: str | None, pretokenized: bool) -> Rule:
    base = languages.base_language(language)
    apostrophes = boundaries.SPLITS if base in languages.SPLIT_AT_APOSTROPHES else boundaries.JOINS
    return Rule(
        characters.bytes_of_tokens() if pretokenized else characters.bytes_of_prose(),
        characters.traits_of_tokens() if pretokenized else characters.traits(),
        _packed(_ABBREVIATIONS),
        _packed(_UNELIDED),
        apostrophes if base else boundaries.SPLITS_ELISIONS,
        base in languages.DOTTED_ORDINALS,
    )


def is_unspaced(text: str) -> bool:
    """Whether much of the text is in scripts whose words only a dictionary can find."""
    points = np.frombuffer(text.encode("utf-32-le", "replace"), "<u4")
    return 4 * int(np.count_nonzero(characters.traits()[points] & boundaries.UNSPACED)) > len(text)


def _packed(words: str) -> np.ndarray:
    packed = (boundaries.pack(word, 0, len(word)) for word in words.encode().split())
    return np.array([number for number in packed if number], np.int64)


@functools.cache
def _interpreted_rule(language: str | None, pretokenized: bool) -> Rule:
    """With tables that give Python's own numbers, which are faster and cannot overflow."""
    rule = rule_for(language, pretokenized)
    return Rule._make([*(table.data for table in rule[:4]), *rule[4:]])


def _word_cuts(text: Any, edges: np.ndarray, runs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where ICU's dictionaries cut runs of Chinese, Japanese or Thai, and the run of each cut."""
    from icu4py.breakers import WordBreaker

    starts, ends = edges[2 * runs], edges[2 * runs + 1]
    # One call for all the runs, each on a line.
    widths = ends - starts + 1
    run_of = np.repeat(np.arange(len(runs), dtype=np.int32), widths)
    line_ends = np.cumsum(widths, dtype=np.int32) - 1
    origin = np.arange(len(run_of), dtype=np.int32) + np.repeat(ends - line_ends, widths)
    lines = np.frombuffer(text, np.uint8).take(origin, mode="clip")
    lines[line_ends] = ord("\n")
    marked = "\0".join(WordBreaker(lines.tobytes().decode(), "")).encode()
    marks = np.flatnonzero(np.frombuffer(marked, np.uint8) == 0)
    cuts = marks - np.arange(len(marks))
    cuts = cuts[(lines[cuts - 1] != ord("\n")) & (lines[cuts] != ord("\n"))]
    return origin[cuts], runs[run_of[cuts]]
