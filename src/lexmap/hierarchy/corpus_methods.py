"""The two ways from a corpus to a hierarchy."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from lexmap.corpus.corpus import Corpus
from lexmap.errors import LexmapError
from lexmap.hierarchy import ball, ranking
from lexmap.hierarchy.assembly import assemble, inward_links
from lexmap.hierarchy.embedding import embed
from lexmap.hierarchy.graphs import heaviest, make_graph, study_order
from lexmap.hierarchy.hierarchy import FEWEST_MENTIONS, Hierarchy
from lexmap.hierarchy.introductions import find_introductions
from lexmap.hierarchy.labels import Labels, labelled_confidence, read_labels
from lexmap.hierarchy.links import GIVEN, REJECTED, SUGGESTIONS, SUREST_GUESS, make_links, ranks_of
from lexmap.hierarchy.options import HierarchyOptions
from lexmap.hierarchy.sample import Sample
from lexmap.hierarchy.signals import Signals
from lexmap.model.model import Model

_DEPTHS = (0.3, 4.0)
_NEIGHBOURS = 10
_STORED_CANDIDATES, _FEWEST_STORED = 500_000, 32
_MOST_COOCCURRING = 256
_PAIRS_AT_ONCE = 4_000_000


def from_signals(corpus: Corpus, model: Model | None, options: HierarchyOptions) -> Hierarchy:
    """The default method: rank prerequisites by the text's signals, then embed the result."""
    labels = read_labels(options, corpus.topics)
    # A teacher's word holds even for a topic that the text never names.
    is_labelled = labels.confirmed.sum(axis=0) + labels.confirmed.sum(axis=1) > 0
    chosen = [n for n, topic in enumerate(corpus.topics) if topic.is_found or is_labelled[n]]
    sample, labels = Sample(corpus, chosen, options.seed), labels.among(chosen)

    signals = Signals(sample)
    views, basicness = signals.views(model), signals.basicness()
    used, sources = list(views), [list(views.values())]
    if model is not None and "encoder" in model.details:
        view, sounds_basic = ranking.ask_encoder(model, sample.topics)
        used, sources, basicness = [*used, "encoder"], [*sources, [view]], basicness + sounds_basic
    demand = np.log1p(labels.confirmed.sum(axis=0))
    pool = ranking.gather(sources, demand)
    basicness = ranking.with_company(pool, basicness)
    del views, sources
    if labels.confirmed.nnz or labels.rejected.nnz:
        used, confidence = [*used, "labels"], labelled_confidence(pool, basicness, labels)
    else:
        mentions = (
            sample.counts.sum(axis=1)[:, None] + FEWEST_MENTIONS * (sample.articles >= 0)[:, None]
        )
        support = mentions / (mentions + FEWEST_MENTIONS)
        confidence = ranking.unlabelled_confidence(pool, basicness) * support
    confidence = (confidence * SUREST_GUESS).clip(1e-30).astype(np.float32)

    order = study_order(labels.confirmed, -(basicness + demand))
    links = _links(pool.candidates, confidence, order, labels)
    links["shared"] = sample.shared(links["topic"], links["prerequisite"])
    links["cited"] = signals.citations[links["topic"], links["prerequisite"]]
    depths = np.interp(np.sqrt(order), (0, np.sqrt(max(order.max(), 1))), _DEPTHS)
    start = ball.points_at(signals.directions(options.dim), depths)
    stored = np.argsort(-confidence, axis=1)[
        :, : max(_STORED_CANDIDATES // len(order), _FEWEST_STORED)
    ]
    return assemble(
        embed(_neighbours(pool).maximum(labels.confirmed), options, start=start),
        options,
        {"method": "auto", "unit": sample.noun, "signals": used},
        links,
        order=order,
        candidates=np.take_along_axis(pool.candidates, stored, 1),
        candidate_scores=np.take_along_axis(confidence, stored, 1),
        **_topic_fields(sample),
    )


def from_cooccurrence(corpus: Corpus, options: HierarchyOptions) -> Hierarchy:
    """The published method: embed the graph of mentions that lie near each other."""
    power = 0.5 if options.power is None else options.power
    options = replace(options, window=options.window or 20, power=power)
    chosen = [number for number, topic in enumerate(corpus.topics) if topic.is_found]
    sample = Sample(corpus, chosen, options.seed)
    graph = _count_pairs(sample, options)
    if not graph.nnz:
        raise LexmapError(
            f"no two topics are mentioned within --window {options.window}; "
            "widen it, or leave out --method cooccurrence"
        )
    graph.data **= power
    embedding = embed(graph, options, standing=np.diff(sample.counts.indptr))
    order = ranks_of(ball.depths_of(embedding.vectors))
    links = inward_links(graph, embedding.vectors, order)
    links["shared"] = sample.shared(links["topic"], links["prerequisite"])
    details = {"method": "cooccurrence", "unit": sample.noun, "signals": ["mentions"]}
    return assemble(embedding, options, details, links, order=order, **_topic_fields(sample))


def _count_pairs(sample: Sample, options: HierarchyOptions) -> sparse.csr_array:
    """Pairs of mentions within the window, or the documents that mention both topics."""
    from lexmap.corpus.cooccurrence import Counter
    from lexmap.corpus.windows import Run

    size, offsets = len(sample.topics), sample.corpus.document_offsets
    rows, documents = sample.rows, offsets.searchsorted(sample.positions, side="right")
    if isinstance(options.window, int):
        # Spacing the documents out keeps every window inside its own.
        places, reach = sample.positions + documents * options.window, options.window
    else:
        (places, rows), reach = np.divmod(np.unique(documents * size + rows), size), 0
    lows, highs = places.searchsorted(places - reach), places.searchsorted(places + reach, "right")
    counter = Counter(Run(*(column.astype(np.int32) for column in (rows, lows, highs))), size)
    graph = sparse.csr_array((size, size))
    for block in np.array_split(np.arange(size), size * size // (2 * _PAIRS_AT_ONCE) + 1):
        pairs = counter.pairs(block)
        half = make_graph(size, pairs["first"], pairs["second"], pairs["count"])
        graph = heaviest(graph + half + half.T, _MOST_COOCCURRING)
    return graph


def _links(
    candidates: np.ndarray, confidence: np.ndarray, order: np.ndarray, labels: Labels
) -> np.ndarray:
    """The labels, and those of each topic's best other guesses that come before it.

    A basic topic has few of those or none, and is not given poor ones to make up the number.
    """
    size, width = candidates.shape
    guesses = make_graph(
        size, np.arange(size).repeat(width), candidates.ravel(), confidence.ravel()
    )
    guesses -= guesses * (labels.confirmed + labels.rejected)
    best = heaviest(guesses, SUGGESTIONS).tocoo()
    yes, no = (graph.tocoo() for graph in labels)
    return np.concatenate(
        [
            make_links(yes.row, yes.col, GIVEN),
            make_links(best.row, best.col, best.data)[order[best.col] < order[best.row]],
            make_links(no.row, no.col, REJECTED),
        ]
    )


def _neighbours(pool: ranking.Pool) -> sparse.csr_array:
    """The graph to embed: each topic's most related ones, weighted by their rank."""
    best = np.argsort(-pool.relatedness, axis=1)[:, :_NEIGHBOURS]
    rows, ranks = np.indices(best.shape).reshape(2, -1)
    return make_graph(len(best), rows, pool.candidates[rows, best.ravel()], (ranks + 1) ** -0.5)


def _topic_fields(sample: Sample) -> dict[str, Any]:
    topics = zip(sample.corpus.topics, sample.row_of, strict=True)
    return {
        "entries": sample.topics,
        "missing_topics": [topic for topic, row in topics if row < 0],
        "introductions": find_introductions(sample),
    }
