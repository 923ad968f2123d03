"""Names as lists of spellings: in lower case, but for acronyms, which match only as written.

There are tens of thousands of names, so they are worked on together, as Arrow list arrays.
"""

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lexmap.topics.text import Text

_LONGEST_ACRONYM = 6


def wordings(text: Text, names: Sequence[str]) -> pa.ListArray:
    tokenized = text.tokenized(names)
    tokens = tokenized.flatten().dictionary_encode()
    forms, form_of = tokens.dictionary.to_pylist(), tokens.indices.to_numpy()
    folded = text.folded(forms)
    acronyms = [n for n, form in enumerate(forms) if _is_acronym(form, folded[n], text)]
    spellings = strings(folded + text.cased([forms[n] for n in acronyms]))
    spelling_of = np.arange(len(forms))
    spelling_of[acronyms] = np.arange(len(forms), len(spellings))
    sizes = sizes_of(tokenized)
    is_folded = np.repeat(np.array(list(map(is_shouted, names, sizes.tolist())), bool), sizes)
    chosen = np.where(is_folded, form_of, spelling_of[form_of])
    return pa.ListArray.from_arrays(tokenized.offsets, spellings.take(chosen))


def is_shouted(name: str, token_count: int) -> bool:
    """Whether it is in capitals, yet too long for an acronym."""
    return name.isupper() and sum(map(str.isalpha, name)) > _LONGEST_ACRONYM + (token_count == 1)


def sizes_of(wordings: pa.ListArray) -> np.ndarray:
    return np.diff(wordings.offsets.to_numpy())


def strings(items: Iterable[str]) -> pa.StringArray:
    return pa.array(list(items), pa.string())


def flags(mask: pa.BooleanArray) -> np.ndarray:
    return np.asarray(mask.to_numpy(zero_copy_only=False))


def is_among(spellings: pa.StringArray, words: Iterable[str]) -> np.ndarray:
    return flags(pc.is_in(spellings, strings(words)))


def is_everyday(spellings: pa.StringArray, everyday: frozenset[str]) -> np.ndarray:
    """Letters are too. A single character of a script without case may well be a word."""
    is_letter = flags(pc.match_substring_regex(spellings, r"^[\p{Ll}\p{Lu}]$"))
    return np.asarray(is_letter | is_among(spellings, everyday))


def _is_acronym(token: str, folded: str, text: Text) -> bool:
    if len(token) == 1:
        # "N-gram" is also written "n-gram", but "A* search" is not "a search".
        return token.isupper() and folded in text.function_words
    stem = token.removesuffix("s").rstrip("'’")
    return stem.isupper() and len(stem) > 1
