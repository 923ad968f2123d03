"""`train`: a corpus in, a Model out, whichever the method."""

import importlib
import os
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from lexmap import progress
from lexmap.corpus.build import build_corpus, recipe_of
from lexmap.corpus.corpus import ANALYSIS_OPTIONS, Corpus
from lexmap.corpus.options import CorpusOptions
from lexmap.errors import LexmapError
from lexmap.files import StrPath
from lexmap.model.loading import load_model, open_model
from lexmap.model.model import Model
from lexmap.options import flag, refuse_unknown
from lexmap.storage.folder import open_folder, stored_kind
from lexmap.storage.store import Draft, digest, store
from lexmap.training.assembly import assemble
from lexmap.training.continuation import carry_over, continued_options
from lexmap.training.defaults import settle
from lexmap.training.job import Job
from lexmap.training.options import TrainOptions
from lexmap.training.vocabulary import choose_words

_MODULES = {"skipgram": "word2vec", "cbow": "word2vec", "fasttext-cbow": "fasttext"}


def train(
    corpus: Any = None,
    *,
    texts: Any = None,
    out: StrPath | None = None,
    force: bool = False,
    from_: StrPath | Model | None = None,
    workspace: StrPath | None = None,
    **keywords: Any,
) -> Model:
    """Learn vectors from a Corpus, its folder, or anything that `build_corpus` takes.

    Keywords are the fields of `TrainOptions` and, for raw text, of `CorpusOptions`. With `out`,
    the model is stored there and a stopped run resumes. Calls with the same `workspace` folder
    share the tables that they count.
    """
    refuse_unknown(keywords, TrainOptions.names() + CorpusOptions.names())
    start = load_model(from_) if from_ is not None else None
    options = continued_options(keywords, start) if start else TrainOptions.of(keywords)
    inputs, get_corpus = plan_corpus(corpus, texts, CorpusOptions.of(keywords), start)
    recipe = {"inputs": digest([inputs, start and start.identity]), **options.changed()}

    def learn(scratch: Path, checkpoints: Path | None) -> Model:
        corpus = get_corpus(scratch / "corpus" if checkpoints else None)
        if start:
            corpus = Corpus(corpus.folder, start.analyser)
        settings = settle(options, corpus.lexicon)
        lexicon = choose_words(corpus.lexicon, settings, start)
        job = Job(corpus, lexicon, settings, checkpoints, Path(workspace or scratch), start)
        return _run(job, recipe)

    if out is None:
        with tempfile.TemporaryDirectory(prefix="lexmap-", ignore_cleanup_errors=True) as scratch:
            return learn(Path(scratch), None)

    def make(draft: Draft) -> Mapping[str, Any]:
        return learn(draft.scratch, draft.scratch).write(draft)

    return open_model(store(out, "model", recipe, make, force=force))


def _run(job: Job, recipe: Mapping[str, Any]) -> Model:
    settings = job.settings
    shown = " ".join(
        flag(name) if value is True else f"{flag(name)} {value}"
        for name, value in settings.shown().items()
        if value is not False
    )
    tokens = int(job.lexicon.counts.sum())
    progress.note(f"{len(job.lexicon.words):,} words in {tokens:,} tokens, with {shown}")
    if settings.threads > 1 and "seed" in recipe and settings.loss != "softmax":
        progress.note("runs with one seed are identical only with --threads 1")
    module = _MODULES.get(settings.method, settings.method)
    method = importlib.import_module(f"lexmap.training.{module}")
    with threadpool_limits(settings.threads):
        model = assemble(job, method.fit(job), recipe)
    return carry_over(model, job.start) if job.start else model


def plan_corpus(
    source: Any, texts: Any, options: CorpusOptions, start: Model | None
) -> tuple[Any, Callable[[Path | None], Corpus]]:
    """What identifies the text, and how to get its corpus. Files are read only when needed."""
    given = options.changed()
    if start and (clash := given.keys() & set(ANALYSIS_OPTIONS)):
        raise LexmapError(
            f"--from reads words as its model did, so {flag(min(clash))} cannot apply; leave it out"
        )
    if isinstance(source, list | tuple) and len(source) == 1 and _is_stored(source[0]):
        source = source[0]
    if _is_stored(source):
        source = Corpus(open_folder(source, "corpus"))
    if isinstance(source, Corpus):
        given = {name: given[name] for name in given.keys() - {"workers", "scheduler"}}
        if late := given.keys() - set(ANALYSIS_OPTIONS):
            raise LexmapError(
                f"{flag(min(late))} applies when text is read, and this corpus is already built; "
                "give it to lexmap corpus, or train on the source"
            )
        corpus = source.reanalysed(**given) if given else source
        return corpus.identity, lambda out: corpus
    if start and start.analyser.language:
        given.setdefault("language", start.analyser.language)
    if texts is not None or not isinstance(source, str | os.PathLike | list | tuple):
        corpus = build_corpus(source, texts=texts, **given)
        return corpus.identity, lambda out: corpus
    inputs = recipe_of(source, CorpusOptions(**given))
    return inputs, lambda out: build_corpus(source, out=out, **given)


def _is_stored(source: Any) -> bool:
    return isinstance(source, str | os.PathLike) and stored_kind(source) is not None
