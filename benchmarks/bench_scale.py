"""A whole build of a generated dump of 5 GB, and of a tenth of it."""

import re

import lexmap as library
from benchmarks.generated_dump import write_dump
from benchmarks.harness import Figure, lexmap

LARGE_BYTES = 5_000_000_000


def measure_build(scratch):
    runs = []
    for size in (LARGE_BYTES // 1000, LARGE_BYTES // 10, LARGE_BYTES):
        dump, out = scratch / f"{size}.xml", scratch / f"built-{size}"
        write_dump(dump, size)
        runs.append(run := lexmap("build", dump, "-o", out))
        if len(runs) == 1:
            continue  # It only compiles the kernels.
        described = library.info(out)
        disk = sum(file.stat().st_size for file in out.rglob("*")) / 1e9
        stages = ", ".join(map(" ".join, re.findall(r"(.*): done in ([\d.]+ s)", run.err)))
        note = (
            f"{described['corpus']['tokens']:,} tokens, {described['model']['words']:,} words, "
            f"{disk:.2f} GB stored; {stages}"
        )
        name = f"{dump.stat().st_size / 1e9:.1f} GB of XML"
        yield Figure(f"{name}, seconds", run.seconds, note=note)
        yield Figure(f"{name}, peak GB", run.total_peak_mb / 1000, at_most=4)
    yield Figure("Growth of time", runs[2].seconds / runs[1].seconds, at_most=11)
