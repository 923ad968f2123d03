"""The `download` command."""

import lexmap
from lexmap.cli.common import AsJson, print_json


def download(
    name: str, /, *, date: str | None = None, mirror: str | None = None, as_json: AsJson = False
) -> None:
    """Fetch a Wikipedia dump or a Project Gutenberg book, and print where its files are.

    Args:
        name: A wiki's language, as in `wiki:he`, or a book's number, as in `gutenberg:26209`.
        date: The day of a wiki's dump, such as 20260901. The default is the newest complete one.
        mirror: The address of a server to use in place of Wikimedia's or Project Gutenberg's.
    """
    files = [str(file) for file in lexmap.download(name, date=date, mirror=mirror)]
    if as_json:
        print_json(files)
    else:
        print(*files, sep="\n")
