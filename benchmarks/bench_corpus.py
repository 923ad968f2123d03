"""Plain text to a corpus, and back."""

import lzma
import shutil

import numpy as np
import orjson

from benchmarks.harness import DATA, THREADS, Figure, lexmap, prepared, python

TEXT_BYTES = 600_000_000
LINE_BYTES = 1_500_000_000
FORMS = 5_000_000

PYTHON_LOOP = r"""
import re, sys
numbers, find = {}, re.compile(r"\w+").findall
with open(sys.argv[1], encoding="utf-8") as file:
    for line in file:
        for token in find(line):
            if token not in numbers:
                numbers[token] = len(numbers)
"""
FROM_PYTHON = f"""
import sys, lexmap
lexmap.build_corpus(sys.argv[1], out=sys.argv[2], workers={THREADS})
"""


def schools_text():
    with lzma.open(DATA / "text/schools.jsonl.xz") as lines:
        return "".join(orjson.loads(line)["text"] + "\n\n" for line in lines).encode()


def write_repeated(path, content, size):
    with path.open("wb") as file:
        while file.tell() < size:
            file.write(content)


def build(source, out, *options):
    return lexmap("corpus", source, "-o", out, "--workers", THREADS, *options)


def against_loop(name, run, loop, **target):
    note = f"{run.seconds:.2f} s ({run.cpu_seconds:.1f} s of CPU) against {loop.seconds:.1f} s"
    return Figure(f"{name}, times a Python loop", loop.seconds / run.seconds, note=note, **target)


def median_run(make, out):
    """Of three, since a run of two seconds is at the mercy of the file cache."""
    runs = []
    for _ in range(3):
        shutil.rmtree(out, ignore_errors=True)
        runs.append(make())
    return sorted(runs, key=lambda run: run.seconds)[1]


def measure_plain_text(scratch):
    """The Schools text, repeated to 600 MB, and also once."""
    text = prepared(
        f"schools-{TEXT_BYTES}.txt", lambda path: write_repeated(path, schools_text(), TEXT_BYTES)
    )
    once = prepared("schools.txt", lambda path: path.write_bytes(schools_text()))
    build(DATA / "text/cookbook.txt", scratch / "compiled")
    lexmap("export", scratch / "compiled", "--format", "text", "-o", scratch / "first export")
    loop = python(PYTHON_LOOP, text)
    large = scratch / "large"
    run = median_run(lambda: python(FROM_PYTHON, text, large), large)
    yield against_loop("From Python", run, loop, at_least=8)
    run = median_run(lambda: build(text, large), large)
    yield against_loop("Plain text to corpus", run, loop, at_least=8)
    yield Figure("Peak memory, MB", run.peak_mb, at_most=1000)
    yield against_loop(
        "Unrepeated, 90 MB", build(once, scratch / "once"), python(PYTHON_LOOP, once)
    )
    for format in ("text", "jsonl"):
        run = lexmap("export", scratch / "large", "--format", format, "-o", scratch / format)
        megabytes = (scratch / format).stat().st_size / 1e6
        yield Figure(f"Export as {format}, MB/s", megabytes / run.seconds)


def measure_one_line(scratch):
    """A file that is a single line, larger than a worker's memory may be."""
    write_repeated(scratch / "line.txt", schools_text().replace(b"\n", b" "), LINE_BYTES)
    run = build(scratch / "line.txt", scratch / "corpus")
    yield Figure(f"Peak memory on a line of {LINE_BYTES / 1e9:g} GB, MB", run.peak_mb, at_most=1000)


def measure_vocabulary(scratch):
    """Millions of distinct forms, a fifth of them not ASCII, and a tenth as many."""
    runs = []
    for forms in (FORMS // 10, FORMS):
        text = scratch / f"{forms}.txt"
        with text.open("w", encoding="utf-8") as file:
            for numbers in np.random.default_rng(0).permutation(forms).reshape(-1, 20).tolist():
                words = (f"{('Wort', 'wort', 'WORT', 'w', 'Wört')[n % 5]}{n // 5}" for n in numbers)
                print(*words, file=file)
        runs.append(build(text, scratch / str(forms)))
    note = f"{runs[1].seconds:.1f} s against {runs[0].seconds:.1f} s"
    growth = runs[1].seconds / runs[0].seconds
    yield Figure("Time for ten times the forms", growth, at_most=11, note=note)
    yield Figure(f"Peak memory with {FORMS:,} forms, MB", runs[1].peak_mb)
