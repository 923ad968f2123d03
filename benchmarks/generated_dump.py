"""A dump of any size in an invented language: `python -m benchmarks.generated_dump FILE GB`.

Words follow Zipf's law with an endless tail, so the vocabulary grows with the 0.6th power of the
text, as that of Wikipedia does. Each article has a theme, which colours its words and links.
A name that ends in `.bz2` gives a multistream dump; compressing takes most of the time.
"""

import bz2
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from html import escape
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.harness import THREADS

HEAD = b"""<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" xml:lang="qaa">
  <siteinfo>
    <sitename>Wikipedia</sitename>
    <base>https://wiki.example/wiki/Main_Page</base>
    <case>first-letter</case>
    <namespaces>
      <namespace key="6" case="first-letter">File</namespace>
      <namespace key="14" case="first-letter">Category</namespace>
    </namespaces>
  </siteinfo>
"""
SYLLABLES = pa.array([""] + [c + v for c in "bdfgklmnprstvz" for v in ("a", "e", "i", "o", "ur")])
COMMON_WORDS, RARE_SHARE, TAIL = 30_000, 0.06, 0.7
FUNCTION_WORDS, THEMES = 200, 100
WORDS_IN_A_STREAM = 50_000
LAYOUTS = 8
# The gaps of a layout, between its literal strings.
WORD, OWN_TITLE, LINKED_TITLE = range(3)


def spell(numbers):
    """A different word for each number, the longer the larger."""
    base = len(SYLLABLES) - 1
    syllables, rest = [], np.asarray(numbers, np.int64) + 1
    while not syllables or rest.any():
        syllables.append(SYLLABLES.take(np.where(rest > 0, (rest - 1) % base + 1, 0)))
        rest = np.maximum(rest - 1, 0) // base
    return pc.binary_join_element_wise(*syllables, "")


def titles_of(pages):
    """Of two words, such as `Kamilo dasur`."""
    first, second = np.divmod(np.asarray(pages) * 7919 % (1 << 31), 5003)
    return pc.binary_join_element_wise(pc.ascii_capitalize(spell(first)), spell(second + 300), " ")


def _sentence(dice):
    for place in range(dice.randint(8, 30)):
        yield from [" "] * (place > 0)
        chance = dice.random()
        if chance < 0.03:
            yield from ("[[", LINKED_TITLE, "]]")
        elif chance < 0.045:
            yield from ("[[", LINKED_TITLE, "|", WORD, "]]")
        elif chance < 0.048:
            yield f"{{{{convert|{dice.randint(2, 900)}|km|mi}}}}"
        else:
            yield from ("''", WORD, "''") if chance < 0.06 else (WORD,)
    yield "."
    if dice.random() < 0.4:
        yield from ('<ref name="', WORD, '">{{cite web |last=', WORD, " |title=", WORD, " ", WORD)
        yield from (" |url=https://www.", WORD, ".example/", WORD, f"/{dice.getrandbits(30)}.html")
        yield f" |access-date={dice.randint(1, 28)} May 2020 |url-status=live}}}}</ref>"
    yield " "


def _article(dice, words):
    sentences = max(round(dice.expovariate(19 / words)), 1)
    if sentences > 10:
        yield "{{Infobox subject"
        for field in ("name", "location", "founded", "type", "area_total_km2", "image_caption"):
            yield from (f"\n| {field:<18} = ", WORD)
        yield from (
            "\n}}\n[[File:",
            WORD,
            ".jpg|thumb|upright|",
            WORD,
            " [[",
            LINKED_TITLE,
            "]]]]\n",
        )
    yield from ("'''", OWN_TITLE, "''' ")
    for number in range(1, sentences + 1):
        yield from _sentence(dice)
        yield from ("\n\n== ", WORD, " ==\n") if number % 12 == 0 else ["\n\n"] * (number % 4 == 0)
        if number % 30 == 0:
            yield '{| class="wikitable sortable"'
            for _ in range(12):
                yield from (
                    '\n|-\n| style="text-align:left" | ',
                    WORD,
                    f" || {dice.getrandbits(14)}",
                )
            yield "\n|}\n"
    if sentences > 10:
        yield from ("\n== References ==\n{{Reflist}}\n\n[[Category:", WORD, " ", WORD, "]]")


def _page(dice, words, is_redirect):
    yield from ("<page>\n<title>", OWN_TITLE, "</title>\n<ns>0</ns>\n")
    if is_redirect:
        yield from ('<redirect title="', LINKED_TITLE, '" />\n')
    yield '<revision>\n<text xml:space="preserve">'
    parts = ("#REDIRECT [[", LINKED_TITLE, "]]") if is_redirect else _article(dice, words)
    yield from (
        escape(part).replace("&#x27;", "'") if isinstance(part, str) else part for part in parts
    )
    yield "</text>\n</revision>\n</page>\n"


class Layout:
    """The markup of one stream of pages, whose gaps are filled anew each time."""

    def __init__(self, seed, words, articles, redirects):
        dice = random.Random(seed)
        pages = [list(_page(dice, words, page >= articles)) for page in range(articles + redirects)]
        parts = [part for page in pages for part in page]
        literals = {part: None for part in parts if isinstance(part, str)}
        number = {literal: n for n, literal in enumerate(literals, COMMON_WORDS)}
        self.pieces = pa.concat_arrays([spell(range(COMMON_WORDS)), pa.array(list(literals))])
        self.picks = np.array([number.get(part, part) for part in parts], np.int32)
        self.page = np.repeat(np.arange(len(pages)), [len(page) for page in pages])
        self.gaps = [np.flatnonzero(self.picks == gap) for gap in (WORD, OWN_TITLE, LINKED_TITLE)]
        self.articles, self.pages = articles, len(pages)

    def fill(self, stream, streams):
        dice = np.random.default_rng(stream)
        word, own, linked = self.gaps
        page = stream * self.pages + self.page
        theme = (stream * self.articles + self.page) % THEMES
        picks = self.picks.copy()
        ranks = (2.7 * (COMMON_WORDS / 2.7) ** dice.random(len(word), np.float32) - 2.7).astype(int)
        is_themed = (ranks >= FUNCTION_WORDS) & (dice.random(len(word), np.float32) < 0.5)
        themed = ranks - ranks % THEMES + theme[word]
        picks[word] = np.where(is_themed, themed, ranks)
        rare = word[dice.random(len(word), np.float32) < RARE_SHARE]
        rare_ranks = np.minimum(COMMON_WORDS * (1 + dice.pareto(TAIL, len(rare))), 1e12)
        themes = max(streams * self.articles // THEMES, 1)
        article = ((themes + 1) ** dice.random(len(linked)) - 1).astype(int) * THEMES + theme[
            linked
        ]
        # Some links go through the redirects, which follow a stream's articles.
        redirected = (dice.random(len(linked)) < 0.1) * (self.pages - self.articles)
        targets = article // self.articles * self.pages + article % self.articles + redirected
        fresh = [spell(rare_ranks), titles_of(np.concatenate([page[own], targets]))]
        gaps = np.concatenate([rare, own, linked])
        picks[gaps] = len(self.pieces) + np.arange(len(gaps))
        _, ends, text = pa.concat_arrays([self.pieces, *fresh]).take(picks).buffers()
        return text[: np.frombuffer(ends, np.int32)[len(picks)]]


def write_dump(path, size=None, *, articles=None, words=600, redirects_per_article=11 / 7):
    """About `size` bytes of XML, or so many articles of `words` words on average."""
    in_stream = max(WORDS_IN_A_STREAM // words, 1)
    redirects = round(in_stream * redirects_per_article)
    layouts = [Layout(seed, words, in_stream, redirects) for seed in range(LAYOUTS)]
    if articles:
        streams = -(-articles // in_stream)
    else:
        guess = max(int(size) // (15 * WORDS_IN_A_STREAM), 1)
        samples = [layout.fill(guess // 2, guess) for layout in layouts]
        streams = -(-int(size) * LAYOUTS // sum(map(len, samples)))
    write_streams(path, HEAD, lambda n: layouts[n % LAYOUTS].fill(n, streams), streams)


def write_streams(path, head, make, count):
    """The head, `make(0)` to `make(count - 1)`, and the closing tag, each a stream if packed."""
    pack = bz2.compress if Path(path).suffix == ".bz2" else bytes
    with open(path, "wb") as file, ThreadPoolExecutor(THREADS) as pool:
        file.write(pack(head))
        for start in range(0, count, 64):
            file.writelines(pool.map(lambda n: pack(make(n)), range(start, min(start + 64, count))))
        file.write(pack(b"</mediawiki>\n"))


if __name__ == "__main__":
    write_dump(sys.argv[1], float(sys.argv[2]) * 1e9)
