"""The weights and the place in the schedule, saved so that a stopped run can go on."""

import json
import math
import time
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

_FIRST_PAUSE_SECONDS = 2.0
_LONGEST_PAUSE_SECONDS = 300.0
_BYTES_A_SECOND = 500e6
"""A cautious guess at the disk's speed."""
_WORK_PER_SAVE = 40
"""Training runs at least this many times as long as a save takes."""


@dataclass
class Position:
    steps: int
    done: int
    """In the unit of the chunk sizes."""
    loss_sums: list[float]
    loss_counts: list[int]

    @classmethod
    def start(cls, epochs: int) -> Self:
        return cls(0, 0, [0.0] * epochs, [0] * epochs)

    def advance(self, epoch: int, size: int, loss: float, count: int) -> float | None:
        """Record a step, and return its epoch's mean loss so far."""
        self.steps += 1
        self.done += size
        self.loss_sums[epoch] += loss
        self.loss_counts[epoch] += count
        return self._mean_loss(epoch)

    def mean_losses(self) -> list[float | None]:
        return [self._mean_loss(epoch) for epoch in range(len(self.loss_sums))]

    def _mean_loss(self, epoch: int) -> float | None:
        return self.loss_sums[epoch] / self.loss_counts[epoch] if self.loss_counts[epoch] else None


class Checkpoints:
    """One file: a checksum, a line of JSON, the weights. With no folder, nothing is saved."""

    def __init__(self, folder: Path | None, weights: np.ndarray) -> None:
        self._file = folder / "checkpoint" if folder else None
        self._bytes = weights.data.cast("B")
        self._save_seconds = weights.nbytes / _BYTES_A_SECOND
        self._began = time.monotonic()

    def next_time(self) -> float:
        """Pauses double, so a kill loses at most half of the work, and never over a few minutes."""
        now = time.monotonic()
        pause = min(max(now - self._began, _FIRST_PAUSE_SECONDS), _LONGEST_PAUSE_SECONDS)
        return now + max(pause, _WORK_PER_SAVE * self._save_seconds) if self._file else math.inf

    def save(self, position: Position) -> None:
        if self._file:
            header = json.dumps(vars(position)).encode() + b"\n"
            draft = self._file.with_suffix(".new")
            try:
                with draft.open("wb") as stream:
                    stream.write(b"%d\n" % zlib.crc32(self._bytes, zlib.crc32(header)) + header)
                    stream.write(self._bytes)
                draft.replace(self._file)
            finally:
                draft.unlink(missing_ok=True)

    def save_if_quick(self, position: Position) -> None:
        """For Ctrl-C, which must not be kept waiting."""
        if position.steps and self._save_seconds < 1:
            self.save(position)

    def restore(self) -> Position | None:
        """Load the weights, unless there is no checkpoint or a crash has damaged it."""
        if not (self._file and self._file.exists()):
            return None
        with self._file.open("rb") as stream:
            expected, header = stream.readline(), stream.readline()
            start, checksum = stream.tell(), zlib.crc32(header)
            while block := stream.read(1 << 24):
                checksum = zlib.crc32(block, checksum)
            if b"%d\n" % checksum != expected or stream.tell() - start != len(self._bytes):
                return None
            stream.seek(start)
            stream.readinto(self._bytes)
        return Position(**json.loads(header))
