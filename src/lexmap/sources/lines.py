"""The lines of many texts at once, as arrays over the texts' own bytes."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

SENTENCE_ENDS = ".!?:…。！？：؟।۔።։"
CLOSERS = "\"')]»«”“’」』）*_"


def offsets_of(texts: pa.Array) -> np.ndarray:
    """Where each string starts in its array's data, and then where the last one ends."""
    return np.frombuffer(texts.buffers()[1], np.int32, len(texts) + 1, 4 * texts.offset)


def recut(texts: pa.Array, offsets: np.ndarray) -> pa.Array:
    """The same bytes as other strings, without a copy."""
    data = texts.buffers()[2]
    return pa.StringArray.from_buffers(
        len(offsets) - 1, pa.py_buffer(offsets.astype(np.int32)), data
    )


def flags(values: pa.Array) -> np.ndarray:
    return np.asarray(values.to_numpy(zero_copy_only=False))


class Lines:
    """Every text has at least one line, and each line keeps its line feed."""

    def __init__(self, texts: pa.Array) -> None:
        self.texts = texts
        bounds = offsets_of(texts)
        data = np.frombuffer(texts.buffers()[2], np.uint8, bounds[-1])[bounds[0] :]
        feeds = np.flatnonzero(data == ord("\n")) + bounds[0]
        owners = np.searchsorted(bounds, feeds, side="right")
        starts = feeds[feeds + 1 < bounds[owners]] + 1
        places = np.searchsorted(starts, bounds)
        self.offsets = np.insert(starts, places, bounds)
        """Where each line starts, and then the end."""
        self.firsts = places + np.arange(len(bounds))
        """The first line of each text, and then the number of lines."""

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def of_text(self, values: np.ndarray) -> np.ndarray:
        """A value for each text, repeated for its lines."""
        return np.repeat(values, np.diff(self.firsts))

    def total(self, values: np.ndarray) -> np.ndarray:
        """A value for each line, summed over each text."""
        return np.add.reduceat(values, self.firsts[:-1], dtype=np.int64)

    def before(self, values: np.ndarray, *, at_start: bool = False) -> np.ndarray:
        """For each line, the value of the one before it in the same text."""
        shifted = np.roll(values, 1)
        shifted[self.firsts[:-1]] = at_start
        return shifted

    def after(self, values: np.ndarray, *, at_end: bool = False) -> np.ndarray:
        """For each line, the value of the one after it in the same text."""
        shifted = np.roll(values, -1)
        shifted[self.firsts[1:] - 1] = at_end
        return shifted

    @cached_property
    def trimmed(self) -> pa.Array:
        return pc.ascii_trim_whitespace(recut(self.texts, self.offsets))

    @cached_property
    def is_blank(self) -> np.ndarray:
        return flags(pc.ascii_is_space(recut(self.texts, self.offsets))) | (
            np.diff(self.offsets) == 0
        )

    @cached_property
    def has_paragraphs(self) -> np.ndarray:
        """For each text, whether blank lines stand between its other lines."""
        return self.total(~self.is_blank & self.before(self.is_blank, at_start=True)) > 1

    @cached_property
    def lengths(self) -> np.ndarray:
        """In characters."""
        return np.asarray(pc.utf8_length(self.trimmed), np.int64)

    @cached_property
    def initials(self) -> pa.Array:
        return pc.utf8_slice_codeunits(self.trimmed, 0, 1)

    @cached_property
    def endings(self) -> pa.Array:
        return pc.utf8_slice_codeunits(self.trimmed, -3)

    @cached_property
    def ends_sentence(self) -> np.ndarray:
        last = pc.utf8_slice_codeunits(pc.utf8_rtrim(self.endings, CLOSERS), -1)
        return flags(pc.is_in(last, pa.array(list(SENTENCE_ENDS))))
