import random

import numpy as np
import pytest

import lexmap
from lexmap.model.nearest import unit
from lexmap.training.topic_vectors import place_topics
from tests.dumps import page

THEMES = {theme: [f"{theme}{n}" for n in range(12)] for theme in ("sea", "sky", "hill")}


def words(theme, dice, size=30):
    return " ".join(dice.choices(THEMES[theme], k=size))


def texts():
    dice = random.Random(1)
    yield "Otter", words("sea", dice)
    yield "Empty", "once"
    yield "story", f"{words('sky', dice, 8)} falcon {words('sky', dice, 8)}"
    yield from (("filler", words(theme, dice)) for theme in THEMES for _ in range(60))
    # GloVe learns only from pairs that occur, so every pair must occur now and then.
    yield "mixed", " ".join(words(dice.choice(list(THEMES)), dice, 1) for _ in range(200))


@pytest.mark.parametrize("method", ["skipgram", "cbow", "fasttext", "glove", "lsa", "lda"])
def test_an_article_or_one_mention_places_a_topic_among_its_words(from_texts, method):
    corpus = from_texts(texts(), "Otter", "Falcon", "Empty", "Zebra")
    model = lexmap.train(corpus, method=method, dim=8, min_count=5, threads=1)
    assert [topic.key for topic in model.topics] == ["Otter", "Falcon", "Empty"]
    assert model.similar("Otter", k=1, only="words")[0].key in THEMES["sea"]
    assert model.similar("Falcon", k=1, only="words")[0].key in THEMES["sky"]
    for rows in model.spaces.values():
        assert np.isfinite(rows).all()
        assert rows[-3:].any(axis=1).all()


def test_all_the_pages_of_a_file_are_its_article(from_texts):
    pages = [("Heron", "cover"), ("Heron", words("hill", random.Random(2)))]
    model = lexmap.train(from_texts([*texts(), *pages], "Heron"), dim=8, min_count=5, threads=1)
    assert model.similar("Heron", k=1, only="words")[0].key in THEMES["hill"]


def test_topics_leave_the_words_as_they_were(from_texts):
    corpora = from_texts(texts(), "Otter", "Falcon"), lexmap.build_corpus(texts=texts())
    with_topics, without = (lexmap.train(c, dim=8, epochs=2, threads=1) for c in corpora)
    assert np.array_equal(with_topics.vectors[: len(without.words)], without.vectors)


def test_a_link_draws_topics_together(from_dump):
    def cosine(link):
        dice = random.Random(1)
        pages = [page("Otter", words("sea", dice) + link), page("Falcon", words("sky", dice))]
        pages.append(page("Other", words("hill", dice, 300)))
        corpus = from_dump(pages, "Otter", "Falcon", articles="all")
        rows = np.random.default_rng(1).standard_normal((len(corpus.lexicon.words), 20), np.float32)
        otter, falcon = unit(place_topics(corpus, corpus.lexicon, {"input": rows})["input"])
        return otter @ falcon

    assert cosine(" [[Falcon|hill1]]") > cosine(" hill1") + 0.1


def test_groups_play_no_part(tmp_path):
    vectors = []
    for groups in (("a", "a"), ("a", "b")):
        (tmp_path / "t.csv").write_text("topic,group\nOtter,{}\nFalcon,{}\n".format(*groups))
        corpus = lexmap.build_corpus(texts=texts(), topics=tmp_path / "t.csv")
        vectors.append(lexmap.train(corpus, dim=8, epochs=2, threads=1).vectors)
    assert np.array_equal(*vectors)
