"""Inputs that several benchmarks share."""

import lexmap
from benchmarks.harness import DATA, prepared

SCHOOLS = DATA / "text" / "schools.jsonl.xz"
SCHOOLS_TOPICS = DATA / "topics" / "schools-topics.tsv"


def schools_corpus():
    """With its 4,597 topics."""
    options = {"topics": SCHOOLS_TOPICS, "language": "en"}
    return prepared("schools-corpus", lambda out: lexmap.build_corpus(SCHOOLS, out=out, **options))


def schools_tokens(every=1):
    """A sentence per line, from all articles or from one in `every`."""

    def write(path):
        texts = lexmap.load(schools_corpus()).texts()
        kept = (text for number, text in enumerate(texts) if number % every == 0)
        lexmap.export(lexmap.build_corpus(texts=kept, language="en"), path, format="text")

    return prepared(f"schools-tokens-{every}.txt", write)
