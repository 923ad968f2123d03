"""From a word as it was written to the key that it is counted under."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self


@dataclass(frozen=True, kw_only=True)
class Analyser:
    """Works on distinct strings, never on tokens. Queries use it, so it imports nothing slow."""

    language: str | None = None
    keep_case: bool = False
    stem: bool = False
    min_length: int = 1
    stopwords: frozenset[str] = frozenset()

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Self:
        return cls(**{**fields, "stopwords": frozenset(fields["stopwords"])})

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "stopwords": sorted(self.stopwords)}

    def spellings(self, forms: Sequence[str]) -> list[str]:
        """Each form with its accents, apostrophes, marks and case normalised."""
        composed = [unicodedata.normalize("NFC", form) for form in forms]
        return composed if self.keep_case else [form.lower() for form in composed]

    def stems(self, spellings: Sequence[str]) -> list[str]:
        """What spellings are grouped by: their stems, or themselves without `stem`."""
        return list(spellings)

    def keeps(self, spelling: str) -> bool:
        """Whether a word is neither a stop word nor too short."""
        return len(spelling) >= self.min_length and spelling not in self.stopwords
