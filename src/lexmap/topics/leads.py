"""The opening sentence of an article."""

import re

LEAD_TOKENS = 250
"""How much of an article to look through, with its punctuation."""

_SHORTEST, _LONGEST = 30, 400
# A full stop after an initial or a short capitalised word, as in "St. Louis", ends nothing.
_END = re.compile(
    r"[.!?。！？।؟](?:(?<![.!?])|(?<!\b[A-Z].)(?<!\b[A-Z][a-z].)(?<!\.\w.)(?=\s+[^\sa-z]|$))"
)


def opening_sentence(text: str, name: str) -> str:
    """The first that begins a paragraph and soon names the topic, or else the first of all.

    Captions, headings and the rows of boxes often come before it.
    """
    first = ""
    name = name.lower()
    for line in text.split("\n"):
        if len(line) >= _SHORTEST and (end := _END.search(line, _SHORTEST // 2, 2 * _LONGEST)):
            sentence = line[: end.end()].strip()
            if name in sentence[: len(name) + 50].lower():
                return _shortened(sentence)
            first = first or sentence
    return _shortened(first or " ".join(text[: 2 * _LONGEST].split()))


def _shortened(sentence: str) -> str:
    if len(sentence) <= _LONGEST:
        return sentence
    return (sentence[:_LONGEST].rpartition(" ")[0] or sentence[:_LONGEST]) + "…"
