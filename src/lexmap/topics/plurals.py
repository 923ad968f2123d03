"""The forms that a noun may take in the singular and the plural.

These are guesses, and most are not words. Only those that occur in a corpus have any effect.
"""

import functools

# Each rule is `singular ending>plural ending`.
_ENDINGS = {
    "en": ">s s>ses x>xes z>zes ch>ches sh>shes o>oes y>ies is>es ix>ices ex>ices lus>li eus>ei "
    "ius>ii gus>gi cus>ci tus>ti pus>pora nus>nera non>na rion>ria dron>dra aton>ata la>lae "
    "rium>ria rum>ra tum>ta mum>ma lum>la edium>edia "
    "ga>gae va>vae na>nae ema>emata lf>lves af>aves ife>ives man>men child>children foot>feet "
    "tooth>teeth goose>geese mouse>mice louse>lice eau>eaux",
    "bg": ">и >ове а>и я>и о>а е>я",
    "ca": ">s a>es >os",
    "cs": ">y >i >e a>y o>a",
    "da": ">r >er >e",
    "de": ">e >n >en >er >s in>innen um>en us>en ix>izen",
    "el": "ος>οι ός>οί α>ες η>ες ή>ές ο>α ό>ά μα>ματα η>εις",
    "es": ">s >es z>ces ón>ones én>enes án>anes",
    "fi": ">t nen>set i>et",
    "fr": ">s u>ux al>aux ail>aux",
    "fur": ">s e>is l>i ç>çs",
    "he": ">ים >ות ה>ות ה>ים ת>ות ית>יות ם>מים ן>נים ן>נות ך>כים ף>פים ץ>צים",
    "ar": ">ات >ون >ين ة>ات",
    "hi": "ा>े ी>ियाँ >ें >ों",
    "it": "o>i a>e e>i ma>mi ta>ti io>i co>chi go>ghi ca>che ga>ghe cia>ce gia>ge",
    "nl": ">s >en >n um>a f>ven s>zen heid>heden",
    "no": ">r >er",
    "pl": ">y >i >e a>y a>i a>e o>a y>e",
    "pt": ">s r>res z>zes ão>ões ão>ães l>is m>ns",
    "ro": ">i >e >uri ă>e ă>i e>i",
    "ru": ">ы >и а>ы а>и я>и ь>и о>а е>я ый>ые ий>ие ой>ые ая>ые ая>ие ое>ые ое>ие",
    "scn": "u>i a>i u>a",
    "sv": ">r >er >ar >n a>or e>ar",
    "tr": ">lar >ler",
    "uk": ">и >і а>и я>ї я>і о>а ий>і а>і",
}
_SAME_AS = {"nn": "no", "gl": "pt", "sk": "cs"}
_SHORTEST_SINGULAR = 3


@functools.cache
def _changes(language: str, last_letter: str, to_plural: bool) -> list[tuple[str, str]]:
    rules = (
        rule.split(">") for rule in _ENDINGS.get(_SAME_AS.get(language, language), ">s").split()
    )
    changes = ((one, many) if to_plural else (many, one) for one, many in rules)
    return [(old, new) for old, new in changes if old[-1:] in ("", last_letter)]


def plurals(word: str, language: str) -> list[str]:
    changes = _changes(language, word[-1], True) if len(word) >= _SHORTEST_SINGULAR else []
    return [word.removesuffix(old) + new for old, new in changes if word.endswith(old)]


def singulars(word: str, language: str) -> list[str]:
    changes = _changes(language, word[-1], False)
    forms = [word.removesuffix(old) + new for old, new in changes if word.endswith(old)]
    return [form for form in forms if len(form) >= _SHORTEST_SINGULAR]
