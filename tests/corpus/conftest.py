import numpy as np
import pytest


@pytest.fixture(scope="session")
def long_text(tmp_path_factory):
    """600 kB of paragraphs, with a vocabulary that keeps growing."""
    random = np.random.default_rng(1)
    stems = ["w", "Wört", "слово", "extraordinarily_long"]
    paragraphs = [
        " ".join(f"{stems[n % 4]}{n}" for n in random.zipf(1.3, random.integers(5, 60))) + "."
        for _ in range(1700)
    ]
    path = tmp_path_factory.mktemp("text") / "long.txt"
    path.write_text("\n\n".join(paragraphs), encoding="utf-8")
    return path


@pytest.fixture
def small_shards(monkeypatch):
    monkeypatch.setattr("lexmap.sources.plan.SHARD_BYTES", 10_000)


@pytest.fixture(scope="session")
def contents():
    """Every byte of a corpus, by file."""
    return lambda corpus: {file.name: file.read_bytes() for file in corpus.folder.path.iterdir()}
