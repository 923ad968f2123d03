"""Settings that follow the method and the size of the corpus. What the user gives always wins."""

from typing import Any

from lexmap.cores import usable_cores
from lexmap.corpus.lexicon import Lexicon
from lexmap.training.options import Settings, TrainOptions


def settle(options: TrainOptions, lexicon: Lexicon) -> Settings:
    tokens = int(lexicon.counts.sum())
    chosen: dict[str, Any] = {
        "dim": 100,
        "window": 5,
        "context": "sentence",
        "min_count": 5 if tokens > 100_000 else 2 if tokens > 5000 else 1,
        "max_vocab": None,
        "epochs": 5,
        "negative": 5,
        "sample": 1e-4,
        "ngrams": "3-6",
        "learning_rate": 0.05,
        "loss": "negative",
        "encoder": None,
        "vectors": "combined",
        "threads": usable_cores(),
    }
    given = {name: value for name, value in options.as_dict().items() if value is not None}
    given.pop("from_", None)
    if options.loss == "softmax":
        chosen |= {"sample": 0.0, "vectors": "input", "epochs": 20}
        given["fixed_window"] = True
    chosen |= {
        "glove": {"window": 15, "epochs": 15},
        "lsa": {"dim": 200, "max_vocab": 100_000, "vectors": "input"},
        "lda": {"dim": 50, "epochs": 100, "max_vocab": 50_000, "vectors": "input"},
        "transformer": {"max_vocab": 10_000, "vectors": "input"},
    }.get(options.method, {})
    return Settings(**chosen | given)
