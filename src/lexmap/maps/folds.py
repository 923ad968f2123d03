"""What search overlooks, as patterns that both the server and the page apply."""

FOLDS = {
    r"[\p{Pd}_ ]+": " ",
    # A phone types curly apostrophes.
    "[\u2018\u2019\u02bc]": "'",
    # Accents and vowel points. Marks that are letters in their own right stay.
    "[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]": "",
    "ς": "σ",
    "ß": "ss",
    "ı": "i",
    "ł": "l",
    "ø": "o",
    "đ": "d",
}
"""Replacements in lower-case NFKD text, in order."""
