import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lexmap
from lexmap import LexmapError
from lexmap.sources.wikipedia.titles import BROKEN, LOOP, NOT_A_REDIRECT
from lexmap.topics.titles import Titles, plain_title
from tests.dumps import page

ARTICLES = ["Microscope", "MicroScope", "Work (physics)", "Café", "C", "Red Dwarf", "Red dwarf"]
ARTICLES += ["Machine learning", "Mercury (planet)", "AC/DC", "neural_nets", "Who?"]
REDIRECTS = {"ML": "Learning machine", "Learning machine": "Machine learning", "Lost": "Nowhere"}
REDIRECTS |= {"Ping": "Pong", "Pong": "Ping", "Machine Learning": "ML", "Hg": "Mercury"}


@pytest.fixture(scope="module")
def titles():
    redirects = pa.table({"title": list(REDIRECTS), "target": list(REDIRECTS.values())})
    return Titles.of(pa.chunked_array([ARTICLES]), redirects, pa.chunked_array([["Mercury"]]))


@pytest.mark.parametrize(
    ("typed", "article"),
    [
        ("Microscope", "Microscope"),
        ("microscope", "Microscope"),
        ("MicroScope", "MicroScope"),
        ("work_(physics)", "Work (physics)"),
        ("WORK (Physics)", "Work (physics)"),
        ("ML", "Machine learning"),
        ("MACHINE LEARNING", "Machine learning"),
        ("Machine learning#History", "Machine learning"),
        ("[[Machine learning|ML]]", "Machine learning"),
        ("https://en.wikipedia.org/wiki/Work_%28physics%29#Units", "Work (physics)"),
        ("fr.m.wikipedia.org/wiki/Caf%C3%A9?oldformat=true", "Café"),
        ("https://en.wikipedia.org/w/index.php?title=Machine_learning&oldid=1", "Machine learning"),
        ("https://en.wikipedia.org/wiki/AC/DC", "AC/DC"),
        ("https://en.wikipedia.org/wiki/Who%3F", "Who?"),
        ("Cafe\u0301", "Café"),
        ("Neural nets", "neural_nets"),
    ],
)
def test_resolved(titles, typed, article):
    assert titles[titles.resolve([typed])[0].article] == article


@pytest.mark.parametrize(
    ("typed", "problem"),
    [
        ("MICROSCOPE", "it could be Microscope or MicroScope"),
        ("Ping", "it redirects in a loop"),
        ("Lost", "it redirects to a page that is not here"),
        ("hg", "Mercury is a disambiguation page"),
        ("C#", ""),
    ],
)
def test_unresolved(titles, typed, problem):
    assert titles.resolve([typed])[0][:2] == (-1, problem)


def test_close_titles(titles):
    close = titles.close_to(["Mercury", "Nachine learning", "Work", "Zebra"])
    assert [found[:1] for found in close] == [
        ["Mercury (planet)"],
        ["Machine learning"],
        ["Work (physics)"],
        [],
    ]


@given(
    st.integers(1, 12).flatmap(lambda n: st.lists(st.integers(-2, n - 1), min_size=n, max_size=n))
)
def test_destinations_match_following_each_redirect(redirect):
    def follow(row):
        for _ in range(len(redirect) + 1):
            if redirect[row] < 0:
                return row if redirect[row] == NOT_A_REDIRECT else BROKEN
            row = redirect[row]
        return LOOP

    size = len(redirect)
    titles = Titles(pa.array(["x"] * size), np.array(redirect, np.int32), np.zeros(size, bool))
    assert titles.destinations.tolist() == list(map(follow, range(size)))


@given(
    st.sampled_from(["", "http://", "https://a.org/wiki/", "[["]),
    st.text("[]/#%_?:|℀a ", max_size=8),
)
def test_any_typed_title_is_read(start, rest):
    assert "_" not in plain_title(start + rest)


PAGES = [
    page("Otter", "The '''otter''' or '''water dog''' is a swimmer. It eats [[fish]]."),
    page("Lutra", redirect="Otter"),
    page("Fish", "A '''fish''' swims in a [[river]]."),
    page("River", "A '''river''' is home to the [[Lutra|lutra]] and to [[fish]]."),
    page("List of swimmers", "Here are the [[otter]] and the [[fish]]."),
    page("Sand", "Sand is dry."),
    page("Mercury", "'''Mercury''' may be a planet or a metal.\n{{disambiguation}}"),
    page("Mercury (planet)", "'''Mercury''' is a planet."),
]


@pytest.mark.parametrize("articles", ["topics", "all"])
def test_a_dump_gives_articles_aliases_and_reasons(from_dump, articles, capfd):
    corpus = from_dump(PAGES, "lutra", "Otter", "Mercury", "Rivr", articles=articles)
    lutra, otter, mercury, typo = corpus.topics
    assert (lutra.key, lutra.article, lutra.document) == ("lutra", "Otter", otter.document)
    assert otter.url.endswith("/wiki/Otter")
    assert otter.lead == "The otter or water dog is a swimmer."
    assert otter.aliases == ("Lutra", "water dog")
    assert not mercury.is_found
    assert mercury.problem == "Mercury is a disambiguation page; close titles: Mercury (planet)"
    assert typo.problem.endswith("never mentioned; close titles: River")
    warnings = capfd.readouterr().err
    assert "the same article: lutra and Otter" in warnings
    assert "disambiguation pages, and are not used: Mercury" in warnings


def test_only_the_topics_and_their_backlinks_are_read(from_dump):
    def read(**options):
        return from_dump(PAGES, "Otter", **options).documents["title"].to_pylist()

    assert read() == ["Otter", "River"]
    assert read(backlinks=0) == ["Otter"]
    assert "Sand" in read(articles="all")


def test_a_list_with_no_match_shows_the_first_titles(from_dump, from_texts):
    with pytest.raises(LexmapError, match=r'tried were "Ottr" \(close to Otter\), "Zebra"'):
        from_dump(PAGES, "Ottr", "Zebra")
    with pytest.raises(LexmapError, match='tried were "Zebra"'):
        from_texts(["An otter swims."], "Zebra")


def test_any_document_with_its_title_is_its_article(from_texts):
    corpus = from_texts([("a", "Sand."), ("sea-otters", "They float.")], "Sea otters")
    assert (corpus.topics[0].document, corpus.topics[0].mentions) == (1, 0)


def test_turkish_capitals(from_dump):
    corpus = from_dump([page("İklim", "Hava."), page("Işık", "Güneş.")], "iklim", "IŞIK")
    assert [topic.article for topic in corpus.topics] == ["İklim", "Işık"]


def test_a_title_with_a_run_of_spaces_finds_its_document(tmp_path):
    (tmp_path / "topics.txt").write_text("Otter  The Film\n")
    texts = [("Beaver", "It builds dams."), ("Otter  The Film", "It swims and plays.")]
    corpus = lexmap.build_corpus(texts=texts, topics=tmp_path / "topics.txt")
    assert [topic.document for topic in corpus.topics] == [1]
    assert "Otter  The Film" in lexmap.train(corpus)
