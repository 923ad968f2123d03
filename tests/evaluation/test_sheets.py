import datetime

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexmap.errors import LexmapError
from lexmap.evaluation.sheets import read_sheet

PAIRS = [("tea", "coffee"), ("café", "dog"), ("cat", "dog")]
ROWS = "tea,coffee,7.5\ncafé,dog,1\ncat,dog,8\n"
TWO_RATERS = "tea,coffee,7,8\ncafé,dog,1,\ncat,dog,9,7\n"


def each_row(template, rows=ROWS):
    lines = enumerate(rows.splitlines(), start=1)
    return "".join(template.format(*line.split(","), n=n) + "\n" for n, line in lines)


@pytest.mark.parametrize(
    "text",
    [
        ROWS,
        "word1,word2,rating\n" + ROWS,
        "Wort,Partner,Note\n" + ROWS,
        "Ratings of May\n\nBy,Anna\nTopic A,Topic B,Score\n" + ROWS,
        "# A comment, with 3 parts, 1\n# Word 1,Word 2,Human (mean)\n" + ROWS,
        "word1,word2,rating\n(text),(text),(0-10)\n" + ROWS + "Total,,16.5\n",
        "word1,word2,rating\nno,grade,\n" + ROWS + "not,known,n/a\n",
        "no,grade,\n" + ROWS,
        ROWS.replace(",", ";").replace(".", ","),
        ROWS.replace(",", " "),
        ROWS.replace(",", " ").replace(".", ","),
        ROWS.replace("7.5", '"7,5"'),
        each_row("{}-n {}-v {}"),
        each_row("{n},{},{},{}"),
        ",word1,word2,rating\n" + each_row("{n},{},{},{}"),
        "score,second,first\n" + each_row("{2},{1},{0}"),
        "field,word1,word2,pos,rating,comment\n" + each_row("food,{},{},N,{},good"),
        "word1,word2,rating,id,frequency,size\n" + each_row("{},{},{},{n},4,{n}000"),
        "word1\tword2\tPOS\tSimLex999\tconc(w1)\tconc(w2)\tconcQ\tAssoc(USF)\tSD(SimLex)\n"
        + each_row("{}\t{}\tN\t{}\t2.7\t2.8\t2\t7.25\t0.4"),
        # Comma-separated, opened as one column by an Excel that expects semicolons, and filled in.
        "word1,word2,rating;\n" + each_row("{},{},;{}").replace(".", ","),
    ],
)
def test_one_rater_in_any_layout(file, text):
    sheet = read_sheet(file(text))
    assert (sheet.pairs, sheet.scores.tolist()) == (PAIRS, [7.5, 1, 8])
    assert len(sheet.raters) <= 1


@pytest.mark.parametrize(
    ("text", "raters"),
    [
        ("word1,word2,Anna,Ben\n" + TWO_RATERS, ["Anna", "Ben"]),
        ("word1,word2,rating,Ben\n" + TWO_RATERS, ["rating", "Ben"]),
        ("one,other,rater1,rater2\n" + TWO_RATERS, ["rater1", "rater2"]),
        ("word1,word2,1,2\n" + TWO_RATERS, ["1", "2"]),
        (TWO_RATERS, ["column 3", "column 4"]),
        (
            "Word 1,Word 2,Human (mean),1,2\ntea,coffee,7.5,7,8\ncafé,dog,1,1,\ncat,dog,8,9,7\n",
            ["1", "2"],
        ),
        (
            "a,b,Anna,Ben,Average\ntea,coffee,7,8,7.5\ncafé,dog,1,?,1\ncat,dog,9,7,8\no,p,,,#DIV/0!",
            ["Anna", "Ben"],
        ),
        (
            "word1,word2,rater,rating\ntea,coffee,1,7\ncafé,dog,1,1\ncat,dog,1,9\n"
            "tea,coffee,2,8\ncat,dog,2,7\n",
            ["1", "2"],
        ),
    ],
)
def test_several_raters(file, text, raters):
    sheet = read_sheet(file(text))
    assert (sheet.pairs, sheet.scores.tolist(), sheet.raters) == (PAIRS, [7.5, 1, 8], raters)
    np.testing.assert_equal(sheet.ratings, [[7, 8], [1, np.nan], [9, 7]])


ANNA, BEN = [8, 7, 6, 1, 9, 0, 8, 7, 2, 0, 9, 1], [7, 8, 5, 2, 9, 1, 7, 6, 3, 1, 8, 0]


def graded(template):
    """Twelve rows, with what people add to a sheet: a shuffled number, and sums of the ratings."""
    rows = []
    for n, (x, y) in enumerate(zip(ANNA, BEN, strict=True)):
        sums = {"mean": (x + y) / 2, "sum": x + y, "gap": abs(x - y), "top": max(x, y)}
        rows.append(template.format(a=f"a{n}", b=f"b{n}", x=x, y=y, k=n * 7 % 12 + 1, **sums))
    return "\n".join(rows)


@pytest.mark.parametrize(
    ("header", "row", "raters"),
    [
        ("Wort 1,Wort 2,Anna,Ben,Mittelwert,Summe", "{a},{b},{x},{y},{mean},{sum}", [ANNA, BEN]),
        (
            "word1,word2,Anna,Ben,mean,écart,plus haut",
            "{a},{b},{x},{y},{mean},{gap},{top}",
            [ANNA, BEN],
        ),
        ("name,word,partner,score", "Anna,{a},{b},{x}\nBen,{a},{b},{y}", [ANNA, BEN]),
        ("word1,word2,rating,confidence", "{a},{b},{x},{y}", [ANNA]),
        ("word1,word2,rating,Rang", "{a},{b},{x},{k}", [ANNA]),
        ("word1,word2,similarity,human", "{a},{b},0.{k},{x}", [ANNA]),
        (",word1,word2,rating", "{k},{a},{b},{x}", [ANNA]),
        ("Runde,word1,word2,Note", "{y},{a},{b},{x}", [ANNA]),
        ("", "{k},{a},{b},{x}", [ANNA]),
        ("id1,topic1,id2,topic2,rating", "t{k},{a},{y},{b},{x}", [ANNA]),
        ("group1,topic1,group2,topic2,rating", "food,{a},drink,{b},{x}", [ANNA]),
        ("subject,concept,related concept,score", "food,{a},{b},{x}", [ANNA]),
    ],
)
def test_only_people_s_ratings_count(file, header, row, raters):
    sheet = read_sheet(file(f"{header}\n{graded(row)}"))
    assert sheet.pairs == [(f"a{n}", f"b{n}") for n in range(12)]
    assert sheet.ratings.T.tolist() == raters
    assert sheet.scores.tolist() == np.mean(raters, axis=0).tolist()


@pytest.mark.parametrize(
    ("name", "size", "first", "score"),
    [
        ("wordsim353.tsv", 353, ("love", "sex"), 6.77),
        ("simlex999.txt", 999, ("old", "new"), 1.58),
        ("MEN-head.txt", 25, ("sun", "sunlight"), 50),
        ("rw-head.txt", 25, ("squishing", "squirt"), 5.88),
        ("MTurk-287.csv", 287, ("episcopal", "russia"), 2.75),
        ("MTURK-771-head.csv", 25, ("access", "gateway"), 3.791666667),
        ("WikiSRS_relatedness.csv", 688, ("Moscow", "Moscow Kremlin"), 100),
    ],
)
def test_published_sets(shared, name, size, first, score):
    sheet = read_sheet(shared / "eval" / name)
    assert (len(sheet.pairs), sheet.pairs[0], sheet.scores[0]) == (size, first, score)
    assert len(sheet.raters) <= 1


def test_keys_can_be_numbers_or_look_like_a_header(file):
    text = "vitamin a,vitamin b,7\n1984,novel,6\n#love,heart,5\ntea,coffee,8\ncat,dog,8\n"
    assert [pair[0] for pair in read_sheet(file(text)).pairs][:3] == ["vitamin a", "1984", "#love"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no rated pairs"),
        ("just some prose\nand more of it\n", "no rated pairs"),
        ("word1,word2,rating\ntea,coffee,\ncat,dog,\n", "no rated pairs"),
        (ROWS + "sun,moon,about 7\n", '"about 7" for sun and moon'),
        (ROWS * 4 + "sun,moon,75\n", '"75" for sun and moon'),
        ("word1,word2,rating\ntea,coffee,7,5\ncat,dog,8\n", "7.5 rather than 7,5"),
        ("tea,coffee,7,5\ncat,dog,8\n", "7.5 rather than 7,5"),
        (ROWS * 4 + "sun,moon,-99\n", '"-99" for sun and moon'),
        ("Numero,word1,word2,rating\n" + graded("{k},{a},{b},"), "no rated pairs"),
        ("word1,word2,p,q\ntea,coffee,7,500\ncat,dog,8,900\n", "different scales"),
    ],
)
def test_what_is_ambiguous_is_refused(file, text, cause):
    with pytest.raises(LexmapError, match=cause):
        read_sheet(file(text))


def test_a_rating_that_excel_turned_into_a_date_is_refused(tmp_path):
    book = openpyxl.Workbook()
    for row in [["word1", "word2", "rating"], ["a", "b", 3], ["c", "d", datetime.date(2027, 5, 7)]]:
        book.active.append(row)
    book.save(tmp_path / "sheet.xlsx")
    with pytest.raises(LexmapError, match=r"2027-05-07.* for c and d"):
        read_sheet(tmp_path / "sheet.xlsx")


CELLS = st.sampled_from(["word1", "word2", "rater", "mean", "tea", "cat", "1", "7.5", "", "#", "?"])


@given(rows=st.lists(st.lists(CELLS, max_size=6), max_size=6))
def test_any_table_is_read_or_refused(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text("\n".join(map(",".join, rows)))
    try:
        sheet = read_sheet(path)
    except LexmapError:
        return
    assert len(sheet.pairs) == len(sheet.scores) > 0
    assert np.isfinite(sheet.scores).all()
