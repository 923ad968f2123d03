"""What a corpus holds: for `info`, and for the lines after building."""

from collections import Counter
from typing import TYPE_CHECKING, Any

import numpy as np

from lexmap import progress

if TYPE_CHECKING:
    from lexmap.corpus.corpus import Corpus

_COMMONEST = 20
_SWITCHES = ("pretokenized", "keep_case", "stem")


def describe(corpus: "Corpus") -> dict[str, Any]:
    lexicon, analyser, details = corpus.lexicon, corpus.analyser, dict(corpus.folder.details)
    kept = int(lexicon.counts.sum())
    stopped = _stopwords_removed(corpus).most_common()
    commonest = zip(lexicon.words[:_COMMONEST], lexicon.counts[:_COMMONEST].tolist(), strict=True)
    options: dict[str, Any] = {name: True for name in _SWITCHES if getattr(analyser, name)}
    if analyser.min_length > 1:
        options["min_length"] = analyser.min_length
    return {
        "kind": "corpus",
        "language": corpus.language,
        **({"stemmed_as": analyser.stem_language} if analyser.stem_language else {}),
        "document": details.pop("document"),
        "documents": len(corpus),
        "sentences": len(corpus.sentence_offsets) - 1,
        "tokens": len(corpus.tokens),
        "tokens_kept": kept,
        "vocabulary": len(lexicon.words),
        "options": {**details.pop("options"), **options},
        **details,
        "commonest": [{"word": w, "count": count, "share": count / kept} for w, count in commonest],
        "stop_words_removed": [word for word, _ in stopped],
        "commonest_stop_words": [{"word": word, "count": count} for word, count in stopped[:10]],
    }


def report(corpus: "Corpus") -> None:
    details = corpus.folder.details
    for file in details["unreadable"]:
        progress.warn(f"{file['file']} was not read: {file['reason']}")
    language = f"language {corpus.language}" if corpus.language else "no --language given"
    if corpus.analyser.stem_language:
        language += f", so stemmed as {corpus.analyser.stem_language} by its function words"
    progress.note(
        f"{_counted(len(corpus), 'document')} (one per {details['document']}), "
        f"{_counted(len(corpus.tokens), 'token')}, "
        f"{_counted(len(corpus.lexicon.words), 'distinct word')}; {language}"
    )
    stopped = _stopwords_removed(corpus).total()
    left_out = {
        **details["left_out"],
        "unreadable files": len(details["unreadable"]),
        "uses of stop words": stopped,
        "uses of short words": len(corpus.tokens) - int(corpus.lexicon.counts.sum()) - stopped,
    }
    if counted := [f"{label} ({count:,})" for label, count in left_out.items() if count]:
        progress.note(f"left out: {', '.join(counted)}")


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _stopwords_removed(corpus: "Corpus") -> Counter[str]:
    removed: Counter[str] = Counter()
    if corpus.analyser.stopwords:
        dropped = corpus.surfaces.take(np.flatnonzero(corpus.lexicon.word_of < 0))
        spellings = corpus.analyser.spellings(dropped["form"].to_pylist())
        for spelling, count in zip(spellings, dropped["count"].to_pylist(), strict=True):
            if corpus.analyser.is_stopword(spelling):
                removed[spelling] += count
    return removed
