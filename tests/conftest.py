import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from lexmap.cli.main import run

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")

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
