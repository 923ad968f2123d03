import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

import lexmap
from lexmap.cli.main import run
from tests.themes import TOPICS, themed_texts

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")

# Compiled kernels are kept between runs, but the user's own cache is left alone.
os.environ.setdefault("LEXMAP_CACHE", str(Path(__file__).parents[1] / ".lexmap_cache"))
os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # A test imports ONNX Runtime by itself.

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared():
    """The folder of real inputs."""
    if not SHARED_DATA.is_dir():
        pytest.skip("needs the real inputs in ../shared/data")
    return SHARED_DATA


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    @property
    def refusal(self):
        """The one line that bad input gets."""
        assert self.status != 0
        assert "Traceback" not in self.err
        last = self.err.splitlines()[-1]
        assert last.startswith("lexmap: ")
        return last


@pytest.fixture
def cli(capfd):
    """Run a command in this process."""

    def call(*arguments):
        capfd.readouterr()
        status = run([str(argument) for argument in arguments])
        return Outcome(status, *capfd.readouterr())

    return call


@pytest.fixture(scope="session")
def process():
    """Run a command in a process of its own."""

    def call(*arguments, **keywords):
        command = [sys.executable, "-m", "lexmap", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", **keywords)
        return Outcome(done.returncode, done.stdout, done.stderr)

    return call


@pytest.fixture(scope="session")
def themed_files(tmp_path_factory):
    """A folder of text files on four themes, and a topic list with one topic that is not there."""
    root = tmp_path_factory.mktemp("themed")
    (root / "texts").mkdir()
    for number, text in enumerate(themed_texts()):
        (root / "texts" / f"{number:02}.txt").write_text(text, encoding="utf-8")
    rows = [("topic", "group"), *TOPICS.items(), ("Quantum foam", "sky")]
    (root / "topics.tsv").write_text("".join(f"{topic}\t{group}\n" for topic, group in rows))
    return root / "texts", root / "topics.tsv"


@pytest.fixture(scope="session")
def themed_corpus(themed_files, tmp_path_factory):
    texts, topics = themed_files
    out = tmp_path_factory.mktemp("themed") / "corpus"
    return lexmap.build_corpus(texts, topics=topics, language="en", out=out)
