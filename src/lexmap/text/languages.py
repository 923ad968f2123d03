"""Languages: their codes and names, and what is particular to each."""

import re

from lexmap.errors import LexmapError

NAMES = {
    "ar": "arabic", "bg": "bulgarian", "ca": "catalan", "cs": "czech", "da": "danish",
    "de": "german", "el": "greek", "en": "english", "eo": "esperanto", "es": "spanish",
    "et": "estonian", "eu": "basque", "fa": "persian", "fi": "finnish", "fr": "french",
    "fur": "friulian", "ga": "irish", "he": "hebrew", "hi": "hindi", "hu": "hungarian",
    "hy": "armenian", "id": "indonesian", "it": "italian", "ja": "japanese", "ko": "korean",
    "lt": "lithuanian", "ne": "nepali", "nl": "dutch", "no": "norwegian", "pl": "polish",
    "pt": "portuguese", "ro": "romanian", "ru": "russian", "scn": "sicilian", "sr": "serbian",
    "st": "sesotho", "sv": "swedish", "ta": "tamil", "th": "thai", "tr": "turkish",
    "uk": "ukrainian", "vi": "vietnamese", "yi": "yiddish", "zh": "chinese",
}  # fmt: skip
_CODES = {name: code for code, name in NAMES.items()} | {"simple": "en", "iw": "he"}

DOTLESS_I = frozenset({"az", "crh", "gag", "tr"})
"""Where the lower case of I is ı."""
SPLIT_AT_APOSTROPHES = DOTLESS_I | {
    "an", "ast", "ca", "co", "egl", "eml", "fr", "frp", "fur", "ga", "ht", "it", "lb", "lij",
    "lld", "lmo", "mt", "nap", "nrf", "nrm", "oc", "pcd", "pms", "rgn", "rm", "roa", "sc", "scn",
    "vec", "wa",
}  # fmt: skip
"""Where an apostrophe follows an elided word, or comes before a name's suffix."""
DOTTED_ORDINALS = frozenset({
    "bs", "cs", "da", "de", "et", "eu", "fi", "fo", "gsw", "hr", "hu", "is", "lb", "lv", "nds",
    "nn", "no", "pl", "sk", "sl", "sr", "tr",
})  # fmt: skip
"""Where `3. Oktober` is within a sentence."""
UNSPACED = frozenset({"gan", "ja", "km", "lo", "lzh", "my", "th", "wuu", "yue", "zh"})
"""Written without spaces between the words."""


def language_code(name: str) -> str | None:
    """The code for a code or an English name as people type it, if it can be one."""
    code = name.strip().lower().replace("_", "-")
    code = _CODES.get(code, code)
    if not re.fullmatch(r"[a-z]{2,3}(-[a-z0-9]{1,9})*", code):
        return None
    if len(code) == 3:
        from icu4py.locale import Locale

        return Locale(code).language or None  # `deu` is `de`.
    return code


def checked_language(name: str) -> str:
    code = language_code(name)
    if code is None:
        raise LexmapError(f"--language {name} is not known; give its code, such as de or scn")
    return code


def base_language(code: str | None) -> str:
    """What data is looked up by: `pt` for `pt-br`, and nothing for an unknown language."""
    base = (code or "").partition("-")[0]
    return "no" if base == "nb" else base
