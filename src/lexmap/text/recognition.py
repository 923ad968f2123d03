"""What the words of a text show of its language, when nobody has stated it."""

from collections import Counter
from collections.abc import Callable, Mapping

from lexmap.text.stopwords import function_words

# In a language's own prose, nine in ten uses of short words are its function words. A close
# relative's list, such as Italian for Sicilian, has about two thirds.
_SHORT_LETTERS = 3
_OWN_SHARE = 0.85
_FEWEST_SHORT_WORDS = 15
# English has no such relative, so words that no other list has, such as `the`, are enough.
_ENGLISH_SHARE = 0.08
# About a quarter of Turkish words have one. Other text has it only in names.
_DOTLESS_SHARE = 0.1
_DOTLESS_MAJORITY = 50  # Over words such as `It` and `Ich`, which would become `ıt` and `ıch`.


def evident_language(uses: Mapping[str, int]) -> str | None:
    """The language of some words in lower case, if their function words leave no doubt."""
    lists = {code: set(words) for code, words in function_words().items()}
    listed = Counter({code: _count(uses, words.__contains__) for code, words in lists.items()})
    code = listed.most_common(1)[0][0]
    if code == "en":
        only_english = lists.pop(code).difference(*lists.values())
        is_evident = _count(uses, only_english.__contains__) > _ENGLISH_SHARE * sum(uses.values())
        return code if is_evident else None
    short = {w: n for w, n in uses.items() if len(w) <= _SHORT_LETTERS and not w.isdigit()}
    own = _count(short, lists[code].__contains__)
    return code if own >= max(_OWN_SHARE * sum(short.values()), _FEWEST_SHORT_WORDS) else None


def has_dotless_i(uses: Mapping[str, int]) -> bool:
    """Whether words, as they are written, are in the alphabet of Turkish and its kin."""
    telling = _count(uses, lambda word: "ı" in word or "İ" in word)
    if telling <= _DOTLESS_SHARE * sum(uses.values()):
        return False
    listed = set().union(*function_words().values())
    dotted = _count(uses, lambda word: word.startswith("I") and word.lower() in listed)
    return telling > _DOTLESS_MAJORITY * dotted


def _count(uses: Mapping[str, int], is_wanted: Callable[[str], bool]) -> int:
    return sum(count for word, count in uses.items() if is_wanted(word))
