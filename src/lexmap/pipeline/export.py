"""Writing a corpus, a model or a hierarchy in a format for other tools."""

import importlib
from typing import Any, Literal, get_args

from lexmap.errors import LexmapError
from lexmap.files import StrPath
from lexmap.options import flag
from lexmap.pipeline.load import Thing, opened
from lexmap.storage.output import staged

CorpusFormat = Literal["text", "jsonl", "pairs", "graph"]
ModelFormat = Literal["word2vec", "word2vec-text", "glove", "fasttext", "projector", "neighbours"]
Format = CorpusFormat | ModelFormat | Literal["tsv"]

_KINDS = {
    **dict.fromkeys(get_args(CorpusFormat), "corpus"),
    **dict.fromkeys(get_args(ModelFormat), "model"),
    "tsv": "hierarchy",
}
_WRITERS = {
    "text": "corpus.exports:write_text",
    "jsonl": "corpus.exports:write_jsonl",
    "pairs": "training.pairs:write_pairs",
    "graph": "corpus.graph:write_graph",
    "tsv": "hierarchy.exports:write_tsv",
}
_OPTIONS = {
    **{name: {"only", "vectors"} for name in get_args(ModelFormat)},
    "neighbours": {"only", "vectors", "k"},
    "pairs": {"window", "context", "min_count", "max_vocab"},
}


def export(
    thing: "StrPath | Thing", out: StrPath, *, format: Format, force: bool = False, **options: Any
) -> None:
    """Write the thing to a file, or to standard output for `-`.

    A file with other contents is replaced only with `force`.
    Models take `only` and `vectors`, and `neighbours` also `k`. `pairs` takes `window`, `context`,
    `min_count` and `max_vocab`, as `train` does.
    """
    if format not in _KINDS:
        raise LexmapError(f"there is no format {format!r}; choose from {', '.join(_KINDS)}")
    given = {name: value for name, value in options.items() if value is not None}
    if misplaced := given.keys() - _OPTIONS.get(format, set()):
        raise LexmapError(
            f"{flag(min(misplaced))} does not apply to --format {format}; leave it out"
        )
    kind = _KINDS[format]
    thing = opened(thing, kind)
    with staged(out, force=force) as path:
        if kind == "model":
            from lexmap.model.exports import export_model

            export_model(thing.using(given.pop("vectors", None)), format, path, **given)
        else:
            module, _, function = _WRITERS[format].partition(":")
            getattr(importlib.import_module(f"lexmap.{module}"), function)(thing, path, **given)
