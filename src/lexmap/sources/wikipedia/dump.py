"""Recognising the files of a MediaWiki dump, and cutting them into shards."""

import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from lexmap.files import StrPath
from lexmap.sources.wikipedia.file import CHUNK_BYTES, DumpFile, read_head, root_element

if TYPE_CHECKING:
    from lexmap.sources.document import Reading
    from lexmap.sources.wikipedia.shards import Range

_NAMED_AS_DUMP = re.compile(r"wik.*\.xml(-p\d+p\d+)?\.(bz2|gz|xz|zst)$")
_COMPANION = re.compile(
    r"-index\d*\.txt|-siteinfo-namespaces|(md5|sha1|sha256)sums|^dumpstatus\.json|\.sql(\.gz)?$"
    r"|-rss\.xml$",
    re.IGNORECASE,
)
_FIRST_PAGE = re.compile(r"-p(\d+)(?:p\d+|r\d+r\d+)")
_WIKIMEDIA_NAME = re.compile(r"(.+-pages-articles)(?:-multistream)?(\d*)\.xml")
_LARGEST_SHARD_CHUNKS = 48


def is_dump(path: StrPath) -> bool:
    """By its content; or by its name, if it is too damaged to show any."""
    head = read_head(path, 4096)
    return bool(root_element(head) if head else _NAMED_AS_DUMP.search(Path(path).name))


def is_companion(path: StrPath) -> bool:
    """Whether this is an index, a checksum list or the like, which comes with a dump."""
    return bool(_COMPANION.search(Path(path).name))


def plan_dump(paths: Iterable[StrPath]) -> "Reading":
    from lexmap.sources.document import Findings, Reading

    given = set(map(Path, paths))
    files, findings = open_dump(given), Findings()
    if len(files) < len(given):
        findings.left_out["files that hold a dump again"] = len(given) - len(files)
    return Reading(ranges(files), "article", language_of(files), findings, in_threads=True)


def open_dump(paths: Iterable[StrPath]) -> list[DumpFile]:
    """The files in the order of their pages, with only one copy of a dump that is there twice."""
    ordered = sorted(set(map(Path, paths)), key=_page_order)
    return [DumpFile.open(path) for path in _without_copies(ordered)]


def language_of(files: Sequence[DumpFile]) -> str | None:
    languages = {file.site.language for file in files}
    return languages.pop() if len(languages) == 1 else None


def ranges(files: Sequence[DumpFile]) -> list["Range"]:
    """Enough to keep workers busy, yet few enough that their vocabularies merge quickly."""
    from lexmap.sources.wikipedia.shards import Range

    packed = sum(file.size // (4 if file.access == "plain" else 1) for file in files)
    chunks = min(max(round(math.sqrt(packed / CHUNK_BYTES / 2)), 1), _LARGEST_SHARD_CHUNKS)
    shards = []
    for file in files:
        step = chunks * CHUNK_BYTES * (4 if file.access == "plain" else 1)
        starts = [0] if file.access == "stream" else range(0, file.size, step)
        shards += [
            Range(file, *ends) for ends in zip(starts, [*starts[1:], file.size], strict=True)
        ]
    return shards


def _page_order(path: Path) -> tuple[Path, str, int, str]:
    part = _FIRST_PAGE.search(path.name)
    dump = re.sub(r"\d+\.xml$", "", path.name[: part.start()]) if part else path.name
    return path.parent, dump, int(part[1]) if part else 0, path.name


def _without_copies(paths: list[Path]) -> list[Path]:
    """Wikimedia offers each dump whole and in parts, in one stream and in many: take one form."""
    forms: dict[tuple[Path, str], dict[str, list[Path]]] = {}
    for path in paths:
        name = _WIKIMEDIA_NAME.match(path.name)
        dump = forms.setdefault((path.parent, name[1] if name else path.name), {})
        is_part = name and (name[2] or _FIRST_PAGE.search(path.name))
        form = (
            f"parts {'multistream' in path.name} {path.suffix == '.bz2'}" if is_part else path.name
        )
        dump.setdefault(form, []).append(path)
    chosen = [min(dump, key=lambda form: form.startswith("parts ")) for dump in forms.values()]
    return [path for dump, form in zip(forms.values(), chosen, strict=True) for path in dump[form]]
