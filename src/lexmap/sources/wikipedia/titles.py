"""How a wiki spells the title of a page."""

import html
import re
from urllib.parse import unquote


def normalise_title(title: str, first_letter: bool = True) -> str:
    """The title that a link to `title` leads to, before redirects."""
    title = re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), unquote(title))
    title = re.sub("[\u200e\u200f]", "", title.partition("#")[0])
    title = re.sub("[\0- _\xa0\u3000]+", " ", title).strip(" ")
    return capital(title[:1]) + title[1:] if first_letter else title


def capital(letter: str) -> str:
    """Letters with no single capital, such as ß, stay as they are, and so do Georgian ones."""
    upper = letter.upper()
    return upper if len(upper) == 1 and not "ა" <= letter <= "ჿ" else letter
