"""The whole job on the documentation of NumPy, SciPy and scikit-learn."""

from pathlib import Path

from lexmap.files import StrPath
from lexmap.pipeline.build import Build, build
from lexmap.pipeline.docstrings import docstrings


def demo(out: StrPath = "lexmap-demo", *, force: bool = False) -> Build:
    """Build vectors, a hierarchy and a map of maths and statistics, with no network."""
    return build(
        texts=docstrings("numpy", "scipy", "sklearn"),
        out=out,
        force=force,
        title="Maths and statistics",
        language="en",
        topics=Path(__file__).with_name("demo-topics.tsv"),
    )
