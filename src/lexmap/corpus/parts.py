"""The map step: a shard becomes a part, which waits in the scratch folder to be merged."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa

from lexmap.corpus.block import Block
from lexmap.errors import LexmapError, StoppedError
from lexmap.files import writing
from lexmap.sources.document import Findings, Shard
from lexmap.text.tokens import rule_for
from lexmap.workers import stop_if_abandoned


class DamagedPartError(LexmapError):
    """Work that was kept does not fit together, as after a power cut."""

    def __str__(self) -> str:
        return "the work that an earlier run left was damaged; run the same command to start anew"


@dataclass
class Report:
    documents: int = 0
    """How many begin in the part."""
    has_more: bool = False
    """Whether the shard goes on beyond the documents that were wanted."""
    findings: Findings = field(default_factory=Findings)


@dataclass(frozen=True)
class Part:
    """Three files, of which the `.json` is written last and says that the shard was read."""

    stem: Path

    @property
    def is_done(self) -> bool:
        return self.stem.with_suffix(".json").exists()

    @property
    def tokens(self) -> Path:
        """int32 numbers of the shard's own. The merge deletes the file once it has moved them."""
        return self.stem.with_suffix(".tokens")

    def blocks(self) -> Iterator[Block]:
        try:
            with pa.OSFile(str(self.stem.with_suffix(".arrow"))) as file:
                if file.size():
                    yield from map(Block.from_row, pa.ipc.open_stream(file))
        except (OSError, pa.ArrowInvalid) as error:
            raise DamagedPartError from error

    def report(self) -> Report:
        try:
            fields = json.loads(self.stem.with_suffix(".json").read_bytes())
        except ValueError as error:
            raise DamagedPartError from error
        findings = Findings(**fields["findings"])
        findings.left_out = Counter(findings.left_out)
        return Report(**{**fields, "findings": findings})


@dataclass(frozen=True)
class Errand:
    """All that a worker needs to read one shard."""

    shard: Shard
    part: Part
    language: str | None
    pretokenized: bool
    most_documents: int | None


def read_shard(
    errand: Errand, advance: Callable[[int], None] = lambda _: None
) -> LexmapError | None:
    """Write the part, or give the reason why not: it may lie beyond the documents wanted.

    `advance` is told of the bytes that are read.
    """
    if not errand.part.stem.parent.is_dir():
        raise StoppedError(
            f"a worker cannot see {errand.part.stem.parent}; "
            "keep the sources and -o on a file system that all the workers share"
        )
    try:
        _write_part(errand, advance)
    except LexmapError as error:
        return error
    return None


def _write_part(errand: Errand, advance: Callable[[int], None]) -> None:
    from lexmap.corpus.encode import Encoder

    encoder, rule = Encoder.for_new_shard(), rule_for(errand.language, errand.pretokenized)
    report, part, shown = Report(), errand.part, 0
    batches = errand.shard.read(report.findings)
    with ExitStack() as stack:
        token_file = stack.enter_context(writing(part.tokens))
        block_file = stack.enter_context(writing(part.stem.with_suffix(".arrow")))
        writer = None
        for batch in filter(len, _counted(batches, errand.most_documents, report)):
            stop_if_abandoned()
            tokens, block = encoder.encode(batch, rule)
            token_file.write(tokens.data)
            row = block.as_row()
            writer = writer or stack.enter_context(pa.ipc.new_stream(block_file, row.schema))
            writer.write_batch(row)
            reached = min(max(report.findings.bytes_read, shown), errand.shard.size)
            advance(reached - shown)
            shown = reached
    advance(0 if report.has_more else errand.shard.size - shown)
    with writing(part.stem.with_suffix(".json")) as stream:
        stream.write(json.dumps({**vars(report), "findings": vars(report.findings)}).encode())


def _counted(
    batches: Iterator[pa.RecordBatch], most: int | None, report: Report
) -> Iterator[pa.RecordBatch]:
    """The batches up to the end of the last document that is wanted."""
    try:
        for batch in batches:
            starts = np.flatnonzero(~batch["continues"].to_numpy(zero_copy_only=False))
            if most is not None and report.documents + len(starts) > most:
                yield batch.slice(0, starts[most - report.documents])
                report.documents, report.has_more = most, True
                return
            report.documents += len(starts)
            yield batch
    except LexmapError:
        if report.documents != most:
            raise
        report.has_more = True
