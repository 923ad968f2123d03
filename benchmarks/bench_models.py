"""Queries, other tools' files and the matrix, beside gensim and NumPy."""

import json

import numpy as np

from benchmarks.harness import Figure, lexmap, prepared, python
from lexmap.model.exports import export_model
from lexmap.model.model import Model

DIM = 100
MILLION = 1_000_000
FILE_KEYS = 400_000
MATRIX_KEYS = 2603

GENSIM_EACH = """
import json, sys, time
from gensim.models import KeyedVectors
vectors = KeyedVectors.load(sys.argv[1], mmap="r")
keys = open(sys.argv[2]).read().split()
began = time.perf_counter()
found = [[key for key, _ in vectors.most_similar(key)] for key in keys]
print(json.dumps([time.perf_counter() - began, found]))
"""
LEXMAP_EACH = """
import sys, time, lexmap
model, keys = lexmap.load(sys.argv[1]), open(sys.argv[2]).read().split()
began = time.perf_counter()
model.similar_each(keys)
print(time.perf_counter() - began)
"""
GENSIM_LOAD = """
import sys
from gensim.models import KeyedVectors
print(KeyedVectors.load_word2vec_format(sys.argv[1]).vectors.sum(dtype="f8"))
"""
LEXMAP_LOAD = "import sys, lexmap; print(lexmap.load(sys.argv[1]).vectors.sum(dtype='f8'))"
GENSIM_SAVE = """
import sys
from gensim.models import KeyedVectors
KeyedVectors.load(sys.argv[1], mmap="r").save_word2vec_format(sys.argv[2])
"""
NUMPY_MATRIX = """
import csv, json, sys
import numpy as np
words = json.load(open(sys.argv[1] + "/words.json"))
vectors = np.load(sys.argv[1] + "/input.npy")
units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
with open(sys.argv[2], "w", newline="") as stream:
    writer = csv.writer(stream)
    writer.writerow(["", *words])
    for word, row in zip(words, (units @ units.T).astype(float).round(6)):
        writer.writerow([word, *row.tolist()])
"""


def random_model(size):
    """Exact search takes the same time whatever the vectors mean."""
    vectors = np.random.default_rng(size).standard_normal((size, DIM), np.float32)
    return Model(
        words=[f"word{number}" for number in range(size)],
        counts=np.arange(size, 0, -1),
        spaces={"input": (vectors * 0.4).round(5)},
        space="input",
    )


def stored(size):
    return prepared(f"random-model-{size}", lambda path: random_model(size).save(path))


def for_gensim(size, path):
    """In gensim's own format, which it opens fastest."""
    from gensim.models import KeyedVectors

    model, vectors = random_model(size), KeyedVectors(DIM)
    vectors.add_vectors(model.words, model.vectors)
    vectors.save(str(path), separately=["vectors"])
    return path


def best_of(repeats, run):
    return min((run() for _ in range(repeats)), key=lambda found: found.seconds)


def speed_up(name, ours, theirs, peer, at_least=None):
    note = (
        f"{ours.seconds:.2f} s in {ours.peak_mb:.0f} MB; "
        f"{peer} {theirs.seconds:.2f} s in {theirs.peak_mb:.0f} MB"
    )
    return Figure(name, theirs.seconds / ours.seconds, at_least=at_least, note=note)


def measure_similar(scratch):
    model = stored(MILLION)
    run = best_of(3, lambda: lexmap("similar", model, f"word{MILLION - 1}"))
    yield Figure("Seconds for `similar` on a million keys", run.seconds, at_most=0.7)


def measure_each(scratch):
    yield from compare_each(scratch, 50_000, repeats=3)
    yield from compare_each(scratch, FILE_KEYS, repeats=1)


def compare_each(scratch, size, repeats):
    model, vectors, keys = stored(size), for_gensim(size, scratch / "vectors.kv"), scratch / "keys"
    keys.write_text("".join(f"word{n}\n" for n in range(0, size, size // 1000)))
    ours = best_of(repeats, lambda: lexmap("similar", model, "--each", keys, "--json"))
    theirs = best_of(repeats, lambda: python(GENSIM_EACH, vectors, keys))
    yield speed_up(f"1,000 keys among {size:,}, times gensim", ours, theirs, "gensim", 5)
    loop_seconds, expected = json.loads(theirs.out)
    seconds = float(best_of(repeats, lambda: python(LEXMAP_EACH, model, keys)).out)
    note = f"{seconds:.2f} s; gensim {loop_seconds:.2f} s"
    yield Figure("The same in Python, once loaded", loop_seconds / seconds, at_least=5, note=note)
    found = [{n["key"] for n in entry["neighbours"]} for entry in json.loads(ours.out)]
    agreed = np.mean([a == set(b) for a, b in zip(found, expected, strict=True)])
    yield Figure("Share of those with gensim's ten neighbours", agreed, at_least=0.995)


def measure_text_files(scratch):
    path = prepared(
        f"random-vectors-{FILE_KEYS}.txt",
        lambda path: export_model(random_model(FILE_KEYS), "word2vec-text", path),
    )
    ours, theirs = python(LEXMAP_LOAD, path), python(GENSIM_LOAD, path)
    yield speed_up(f"Loading {FILE_KEYS:,} × {DIM} text, times gensim", ours, theirs, "gensim", 5)
    difference = abs(float(ours.out) - float(theirs.out))
    yield Figure("Difference in the sum of all numbers", difference, at_most=0)

    size = FILE_KEYS // 8
    ours = lexmap("export", stored(size), "--format", "word2vec-text", "-o", scratch / "ours.txt")
    theirs = python(GENSIM_SAVE, for_gensim(size, scratch / "vectors.kv"), scratch / "theirs.txt")
    yield speed_up(f"Writing {size:,} × {DIM} text, times gensim", ours, theirs, "gensim")


def measure_matrix(scratch):
    model, files = stored(MATRIX_KEYS), (scratch / "ours.csv", scratch / "theirs.csv")
    ours = best_of(3, lambda: lexmap("matrix", model, "-o", files[0]))
    theirs = best_of(3, lambda: python(NUMPY_MATRIX, model, files[1]))
    yield speed_up(f"Matrix of {MATRIX_KEYS:,} words, times NumPy", ours, theirs, "NumPy", 4)
    columns = range(1, MATRIX_KEYS + 1)
    first, second = (
        np.loadtxt(file, delimiter=",", skiprows=1, usecols=columns, encoding="utf-8")
        for file in files
    )
    yield Figure("Largest difference in a cell", np.abs(first - second).max(), at_most=2e-6)
