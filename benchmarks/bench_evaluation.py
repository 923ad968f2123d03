"""Analogies beside gensim, and what a grid costs beyond its training."""

import json

from benchmarks.harness import DATA, THREADS, Figure, lexmap, prepared, python
from benchmarks.inputs import SCHOOLS

QUESTIONS = DATA / "eval" / "questions-words.txt"
PAIRS = [DATA / "eval" / name for name in ("wordsim353.tsv", "simlex999.txt", "MTurk-287.csv")]

GENSIM = """
import sys, time
from gensim.models import KeyedVectors
vectors = KeyedVectors.load_word2vec_format(sys.argv[1], binary=True)
began = time.perf_counter()
accuracy, _ = vectors.evaluate_word_analogies(sys.argv[2])
print(accuracy, time.perf_counter() - began)
"""
OURS = """
import sys, time, lexmap
model, evaluate = lexmap.load(sys.argv[1]), lexmap.evaluate
began = time.perf_counter()
accuracy = evaluate(model, analogies=sys.argv[2]).analogies[0].accuracy
print(accuracy, time.perf_counter() - began)
"""
# 2 x (2 x 2 x 3 + 2 x 3) trials: GloVe has no negatives.
GRID = ["method=skipgram,glove", "stem=yes,no", "window=2,5,10", "dim=50,100"]
GRID += ["skipgram.negative=3,5"]


def schools_vectors(path):
    lexmap("train", SCHOOLS, "-o", path.with_name("model"), "--threads", THREADS, "--dim", 100)
    lexmap("export", path.with_name("model"), "--format", "word2vec", "-o", path)


def measure_analogies(scratch):
    """Both read the same word2vec file, and may answer with any of its words."""
    vectors = prepared("schools-vectors.bin", schools_vectors)
    command = lexmap("eval", vectors, "--analogies", QUESTIONS, "--json")
    peer = python(GENSIM, vectors, QUESTIONS)
    peer_accuracy, peer_seconds = map(float, peer.out.split())
    accuracy, seconds = map(float, python(OURS, vectors, QUESTIONS).out.split())
    (score,) = json.loads(command.out)["analogies"]
    yield Figure(
        "19,544 analogies in Python, times gensim's speed",
        peer_seconds / seconds,
        at_least=10,
        note=f"{seconds:.2f} s against {peer_seconds:.1f} s, among {score['candidates']:,} words",
    )
    yield Figure(
        "The same as whole processes",
        peer.seconds / command.seconds,
        at_least=10,
        note=f"{command.seconds:.2f} s against {peer.seconds:.1f} s",
    )
    yield Figure(
        "Difference in accuracy",
        abs(accuracy - peer_accuracy),
        at_most=0.0002,
        note=f"{accuracy:.4f} against {peer_accuracy:.4f}",
    )


def measure_grid(scratch, documents=460):
    """The whole command, on a tenth of the Schools corpus, against its trials' own clocks."""
    corpus = scratch / "corpus"
    lexmap("corpus", SCHOOLS, "-o", corpus, "--max-documents", documents, "--language", "en")
    for method in ("skipgram", "glove"):  # So that no trial's time holds a compilation.
        lexmap("train", corpus, "-o", scratch / method, "--method", method, "--epochs", 1)
    arguments = [part for axis in GRID for part in ("--grid", axis)]
    arguments += [part for path in PAIRS for part in ("--pairs", path)]
    run = lexmap("tune", corpus, "-o", scratch / "tuned", *arguments, "--json")
    trials = json.loads(run.out)["trials"]
    training = sum(trial["seconds"] for trial in trials)
    yield Figure(
        f"A {len(trials)}-trial grid, over the sum of its training times",
        run.seconds / training,
        at_most=1.1,
        note=f"{run.seconds:.1f} s against {training:.1f} s",
    )
