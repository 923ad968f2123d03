import functools
import http.server
import shutil
import threading

import pytest

import lexmap
from lexmap.errors import LexmapError
from lexmap.evaluation import sets


@pytest.fixture
def site(tmp_path, monkeypatch):
    """Serves a folder on loopback, in place of every published address."""
    folder = tmp_path / "site"
    folder.mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setenv("LEXMAP_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for known in sets.PUBLISHED.values():
        for name, published in known.items():
            url = f"http://127.0.0.1:{server.server_port}/{published.url.rpartition('/')[2]}"
            monkeypatch.setitem(known, name, published._replace(url=url))
    yield folder
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize(
    ("name", "archive", "form"),
    [("WS-353", "wordsim353", "zip"), ("men", "MEN", "gztar"), ("mturk287", "Mtruk.csv", None)],
)
def test_a_named_set_is_downloaded_once(site, model_of, tmp_path, name, archive, form):
    inner = tmp_path / "packed" / "inner"
    inner.mkdir(parents=True)
    for member in ["readme.txt", "combined.csv", "MEN_dataset_natural_form_full", "Mtruk.csv"]:
        (inner / member).write_text("About" if "readme" in member else "a,b,1\na,c,2\nb,c,4\n")
    if form:
        shutil.make_archive(site / archive, form, inner.parent)
    else:
        shutil.copy(inner / archive, site)
    model = model_of("abc")
    first = lexmap.evaluate(model, pairs=name)
    assert (first.pairs[0].set, first.pairs[0].used) == (name, 3)
    shutil.rmtree(site)
    assert lexmap.evaluate(model, pairs=name) == first


def test_a_web_page_in_its_place_is_not_kept(site, model_of):
    (site / "questions-words.txt").write_text("<html>Please log in</html>")
    with pytest.raises(LexmapError, match="download it yourself"):
        lexmap.evaluate(model_of("abcde"), analogies="google")
    (site / "questions-words.txt").write_text(": one\nb c d e\n")
    assert lexmap.evaluate(model_of("abcde"), analogies="google").analogies[0].used == 1
