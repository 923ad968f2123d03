"""The prerequisites as a table that a teacher can review and give back as labels."""

from lexmap.files import StrPath
from lexmap.hierarchy.hierarchy import Hierarchy
from lexmap.hierarchy.links import GIVEN, REJECTED
from lexmap.hierarchy.verdicts import VERDICT_COLUMN
from lexmap.tables import write_table


def write_tsv(hierarchy: Hierarchy, path: StrPath) -> None:
    """Write every link, with the verdicts that are known. A name in .csv or .xlsx gives that."""
    keys, verdicts = hierarchy.topics, {GIVEN: "yes", REJECTED: "no"}
    rows = (
        (
            keys[link["prerequisite"]],
            keys[link["topic"]],
            round(confidence := float(link["confidence"]), 3),
            "; ".join(filter(None, [hierarchy.evidence(link), _caveat(hierarchy, link["topic"])])),
            verdicts.get(confidence, ""),
        )
        for link in hierarchy.links
    )
    write_table(path, ("prerequisite", "topic", "confidence", "evidence", VERDICT_COLUMN), rows)


def _caveat(hierarchy: Hierarchy, topic: int) -> str:
    caveat = hierarchy.caveat(topic)
    return caveat and f"the topic has {caveat}"
