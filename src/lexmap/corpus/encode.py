"""From documents to token numbers, sentence breaks and spans."""

import threading

import numpy as np
import pyarrow as pa

from lexmap.corpus.block import DOCUMENT, SPAN, SPAN_KINDS, Block
from lexmap.corpus.vocabulary import Vocabulary, bytes_and_offsets
from lexmap.kernels.boundaries import Rule
from lexmap.kernels.prose import take_gaps
from lexmap.kernels.scanner import find_tokens
from lexmap.text.tokens import room_to_scan, scan

# A shard can be a whole compressed dump, so its vocabulary starts anew at this size.
_MOST_FORMS = 2_000_000
_this_thread = threading.local()


class Encoder:
    """Encodes the batches of one shard, with numbers of its own for the forms."""

    def __init__(self, rule: Rule) -> None:
        self._rule = rule
        self._vocabulary = Vocabulary()
        self._codec = pa.Codec("zstd", compression_level=1)

    def encode(self, batch: pa.RecordBatch) -> tuple[np.ndarray, Block]:
        if len(self._vocabulary) > _MOST_FORMS:
            self._vocabulary = Vocabulary()
        known = len(self._vocabulary)
        text, rows = bytes_and_offsets(batch["text"])
        continues = batch["continues"].to_numpy(zero_copy_only=False)
        room = _reused("scan", room_to_scan(text), np.int32)
        edges, breaks = scan(find_tokens, text, rows, continues, self._rule, room)
        tokens = self._vocabulary.number(text, edges)
        gaps, starts = (
            _reused("gaps", len(text) + len(rows), np.uint8),
            np.empty(len(batch), np.int64),
        )
        gaps = gaps[: take_gaps(text, rows, continues, edges, gaps, starts)]
        documents = batch.select(DOCUMENT.names)
        if continues.any():
            documents = documents.filter(~continues)
        return tokens, Block(
            token_count=len(tokens),
            known_forms=known,
            gap_bytes=len(gaps),
            gaps=pa.array(np.frombuffer(self._codec.compress(gaps), np.uint8)),
            forms=self._vocabulary.strings(known),
            breaks=pa.array(breaks.copy()),
            document_starts=pa.array(starts[~continues]),
            documents=documents.to_struct_array(),
            **{kind: _in_tokens(batch[kind], rows, edges) for kind in SPAN_KINDS},
        )


def _reused(name: str, size: int, kind: type) -> np.ndarray:
    """Room that this thread has had before, as fresh memory costs more than scanning into it."""
    held = vars(_this_thread)
    if len(held.get(name, ())) < size:
        held[name] = np.empty(size + size // 4, kind)
    return np.asarray(held[name][:size])


def _in_tokens(lists: pa.ListArray, rows: np.ndarray, edges: np.ndarray) -> pa.StructArray:
    """Spans of bytes within rows, as spans of the tokens that they touch."""
    offsets = lists.offsets.to_numpy()
    spans = lists.values.slice(offsets[0], offsets[-1] - offsets[0])
    bases = np.repeat(rows[:-1], np.diff(offsets)).astype(np.int32)
    low, high = (bases + spans.field(name).to_numpy() for name in ("start", "end"))
    starts = np.searchsorted(edges, low, side="right") // 2
    ends = (np.searchsorted(edges, high) + 1) // 2
    lengths = np.maximum(ends - starts, 0).astype(np.int32)
    return pa.StructArray.from_arrays([starts, lengths, spans.field("label")], fields=list(SPAN))
