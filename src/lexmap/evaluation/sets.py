"""Published test sets by name, each downloaded once."""

import re
import tarfile
import zipfile
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from lexmap.errors import LexmapError
from lexmap.files import StrPath, cache_folder, writing


class Published(NamedTuple):
    url: str
    member: str = ""
    """The file to take, if the address is an archive's."""


PUBLISHED = {
    "pairs": {
        "ws353": Published(
            "https://gabrilovich.com/resources/data/wordsim353/wordsim353.zip", "combined.csv"
        ),
        "simlex999": Published("https://fh295.github.io/SimLex-999.zip", "SimLex-999.txt"),
        "men": Published(
            "https://staff.fnwi.uva.nl/e.bruni/resources/MEN.tar.gz",
            "MEN_dataset_natural_form_full",
        ),
        "rw": Published("https://nlp.stanford.edu/~lmthang/morphoNLM/rw.zip", "rw.txt"),
        "mturk287": Published("http://www.kiraradinsky.com/files/Mtruk.csv"),
        "mturk771": Published("http://www2.mta.ac.il/~gideon/datasets/MTURK-771.csv"),
    },
    "analogies": {
        "google": Published("http://download.tensorflow.org/data/questions-words.txt"),
    },
}
_OTHER_NAMES = {
    "wordsim353": "ws353",
    "simlex": "simlex999",
    "rarewords": "rw",
    "questionswords": "google",
}


def locate_set(given: StrPath, kind: str) -> Path:
    """A user's file, or else the copy of the published set of that name."""
    if Path(given).is_file() or kind not in PUBLISHED:
        return Path(given)
    name = re.sub(r"[-_ ]", "", str(given).lower())
    name = _OTHER_NAMES.get(name, name)
    if name not in PUBLISHED[kind]:
        raise LexmapError(
            f"{given} is not a file; give --{kind} a file, or one of {', '.join(PUBLISHED[kind])}"
        )
    copy = cache_folder("evaluation", f"{name}.txt")
    if not copy.exists():
        content = _download(PUBLISHED[kind][name], kind)
        with writing(copy) as stream:
            stream.write(content)
    return copy


def _download(published: Published, kind: str) -> bytes:
    from lexmap.sources.fetch import fetch

    path = fetch(published.url)
    try:
        content = _member(path, published.member) if published.member else path.read_bytes()
    except (KeyError, EOFError, tarfile.TarError, zipfile.BadZipFile):
        content = b""
    # A moved file or a network's login page answers too. Keeping it would fail every later run.
    if content.lstrip()[:1] in (b"", b"<"):
        path.unlink()
        raise LexmapError(
            f"{published.url} did not send the test set; download it yourself, "
            f"and give --{kind} the file"
        )
    return content


def _member(path: Path, name: str) -> bytes:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            return archive.read({PurePosixPath(n).name: n for n in archive.namelist()}[name])
    with tarfile.open(path) as tar:
        stream = tar.extractfile({PurePosixPath(one.name).name: one for one in tar}[name])
        return stream.read() if stream else b""
