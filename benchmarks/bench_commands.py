"""Every command and its Python form as whole processes, on a small and a large input.

The modules beside this one compare the commands that have a peer. `download` and `serve` wait for
a network, and are not here.
"""

import shlex

import lexmap as library
from benchmarks.generated_dump import write_dump
from benchmarks.harness import Figure, lexmap, python

SIZES = {"small": 3_000_000, "large": 100_000_000}

# {a}, {b} and {c} are words, {topic} is a topic, and {out} is a new path each time.
COMMANDS = {
    "build {dump} -o {out}": "build({dump}, {out})",
    "topics {dump} -o {out}.csv": "propose_topics({dump}, out={out} + '.csv')",
    "corpus {dump} -o {out}": "build_corpus({dump}, out={out})",
    "train {built} -o {out} --method cbow": "train({built}, out={out}, method='cbow')",
    "info {built}": "info({built})",
    "similar {built} {a}": "load({built}).similar({a})",
    "similarity {built} {a} {b}": "load({built}).similarity({a}, {b})",
    "analogy {built} {a} {b} {c}": "load({built}).analogy({a}, {b}, {c})",
    "matrix {built} --only topics -o {out}": "write_matrix({built}, {out}, only='topics')",
    "rate {built} -o {out}.xlsx": "rate({built}, {out} + '.xlsx')",
    "eval {built} --pairs {pairs}": "evaluate({built}, pairs={pairs})",
    "eval {built} --clusters": "evaluate({built}, clusters=True)",
    "tune {built} -o {out} --pairs {pairs} --grid window=2,3 --epochs 1": (
        "tune({built}, {out}, pairs={pairs}, grid=dict(window=[2, 3]), epochs=1)"
    ),
    "hierarchy {built} -o {out}": "learn_hierarchy({built}, out={out})",
    "path {built} {topic}": "load({built}, 'hierarchy').path({topic})",
    "map {built} -o {out}.html": "draw_map({built}, {out} + '.html')",
    "map {built} -o {out}.png": "draw_map({built}, {out} + '.png')",
    "export {built} -o {out} --format text": "export({built}, {out}, format='text')",
    "export {built} -o {out} --format jsonl": "export({built}, {out}, format='jsonl')",
    "export {built} -o {out} --format graph": "export({built}, {out}, format='graph')",
    "export {built} -o {out} --format glove": "export({built}, {out}, format='glove')",
    "export {built} -o {out} --format tsv": "export({built}, {out}, format='tsv')",
}


def prepare(folder, size):
    folder.mkdir()
    paths = {name: folder / name for name in ("dump", "built", "pairs")}
    write_dump(paths["dump"], size)
    model = library.build(paths["dump"], paths["built"], epochs=1).model
    pairs = zip(model.words[100:400], model.words[400:700], strict=True)
    paths["pairs"].write_text("".join(f"{a}\t{b}\t{len(a + b) % 10}\n" for a, b in pairs), "utf-8")
    keys = dict(zip("abc", model.words[100:], strict=False), topic=model.topics[-1].key)
    return {**paths, **keys}


def measure_all(scratch):
    inputs = {name: prepare(scratch / name, size) for name, size in SIZES.items()}
    for number, (command, call) in enumerate(COMMANDS.items()):
        name = " ".join(word for word in command.split() if "{" not in word and word != "-o")
        name += " .png" * command.endswith("png")
        for size, values in inputs.items():

            def filled(template, quote, form, values=values, out=f"{size}/{number}"):
                given = {**values, "out": scratch / f"{out}-{form}"}
                return template.format(**{key: quote(str(value)) for key, value in given.items()})

            shell = lexmap(*shlex.split(filled(command, shlex.quote, "shell")))
            script = python("import lexmap; lexmap." + filled(call, repr, "python"))
            note = f"Python {script.seconds:.2f} s; {shell.total_peak_mb:.0f} MB"
            yield Figure(f"{name}, {size}, seconds", shell.seconds, note=note)
