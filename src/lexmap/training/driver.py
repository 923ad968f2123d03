"""Runs any iterative method: threads, schedule, progress, checkpoints and divergence."""

import itertools
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from typing import NamedTuple, Protocol

import numpy as np

from lexmap import progress
from lexmap.errors import LexmapError
from lexmap.training.checkpoints import Checkpoints, Position
from lexmap.training.job import Job

_WATCH_SECONDS = 0.1
_WATCHED_ROWS = 64
"""The commonest words diverge first, so a look at them between checkpoints is enough."""
_LARGEST_WEIGHT = 100.0
_LAST_RATE_SHARE = 1e-4


class Step(NamedTuple):
    """One chunk of one epoch."""

    epoch: int
    chunk: int
    seed: int
    first_rate: float
    last_rate: float


Worker = Callable[[Step], tuple[float, int]]
"""Trains on a step, and returns a sum of losses and how many they are."""


class Learner(Protocol):
    weights: np.ndarray
    """All that training changes, in one contiguous array."""
    inputs: np.ndarray
    contexts: np.ndarray
    """Views of the weights, with the commonest rows first."""
    chunk_sizes: np.ndarray
    unit: str
    """What the sizes count."""
    threads: int
    hopeless_loss: float
    """A last epoch's loss that only a diverged run has."""

    def worker(self, thread: int) -> Worker: ...


def run_epochs(job: Job, learner: Learner) -> list[float | None]:
    """Train, going on from a checkpoint if there is one. Returns the mean loss of each epoch."""
    settings = job.settings
    checkpoints = Checkpoints(job.checkpoints, learner.weights)
    position = checkpoints.restore() or Position.start(settings.epochs)
    if position.steps:
        epoch = min(position.steps // len(learner.chunk_sizes) + 1, settings.epochs)
        progress.note(f"resuming from a checkpoint in epoch {epoch} of {settings.epochs}")
    steps = itertools.islice(_schedule(job, learner.chunk_sizes), position.steps, None)
    total = int(learner.chunk_sizes.sum()) * settings.epochs
    with progress.track("training", total, learner.unit, done=position.done) as task:
        session = _Session(learner, steps, position, task)
        try:
            while position.done < total:
                session.work_until(checkpoints.next_time())
                # Halfway, the loss may rest on too few predictions to judge by.
                is_hopeless = position.done == total and (task.loss or 0) > learner.hopeless_loss
                if is_hopeless or _has_diverged(learner):
                    raise _divergence(settings.learning_rate)
                if position.done < total:
                    checkpoints.save(position)
        except KeyboardInterrupt:
            if session.is_at_rest:
                checkpoints.save_if_quick(position)
            raise
        if not any(position.loss_counts):
            raise LexmapError(
                "no two words share a window, so there is nothing to learn from; use --context "
                "document or longer documents, a lower --min-count, or --sample 0"
            )
    return position.mean_losses()


def _divergence(rate: float) -> LexmapError:
    return LexmapError(
        f"training diverged at --learning-rate {rate:g}; "
        f"use a lower rate, such as {min(rate / 4, 0.025):g}"
    )


def _schedule(job: Job, chunk_sizes: np.ndarray) -> Iterator[Step]:
    """Chunks in a new order each epoch, with a rate that falls as the tokens are done."""
    settings = job.settings
    sizes = chunk_sizes.tolist()
    done, total = 0, sum(sizes) * settings.epochs

    def rate() -> float:
        return settings.learning_rate * max(1 - done / total, _LAST_RATE_SHARE)

    for epoch in range(settings.epochs):
        random = np.random.default_rng(np.random.SeedSequence(settings.seed, spawn_key=(epoch,)))
        seeds = random.integers(2**62, size=len(sizes)).tolist()
        for chunk in random.permutation(len(sizes)).tolist():
            first_rate = rate()
            done += sizes[chunk]
            yield Step(epoch, chunk, seeds[chunk], first_rate, rate())


def _has_diverged(learner: Learner, rows: int | None = None) -> bool:
    # Written so that NaN counts too.
    return not all(
        -_LARGEST_WEIGHT < matrix.min() <= matrix.max() < _LARGEST_WEIGHT
        for matrix in (learner.inputs[:rows], learner.contexts[:rows])
    )


class _Session:
    """Threads that take steps from one schedule, and always finish those that they take."""

    def __init__(
        self, learner: Learner, steps: Iterator[Step], position: Position, task: progress.Task
    ) -> None:
        self._learner, self._steps, self._position, self._task = learner, steps, position, task
        self._lock = threading.Lock()
        self._pause = threading.Event()
        self._taken = position.steps

    @property
    def is_at_rest(self) -> bool:
        return self._taken == self._position.steps

    def work_until(self, deadline: float) -> None:
        self._pause.clear()
        with ThreadPoolExecutor(self._learner.threads) as pool:
            try:
                jobs = [pool.submit(self._work, n) for n in range(self._learner.threads)]
                while wait(jobs, _WATCH_SECONDS).not_done and not self._pause.is_set():
                    if time.monotonic() > deadline or _has_diverged(self._learner, _WATCHED_ROWS):
                        break
            finally:
                self._pause.set()
        for finished in jobs:
            finished.result()

    def _work(self, thread: int) -> None:
        try:
            learn = self._learner.worker(thread)
            while not self._pause.is_set() and (step := self._take()):
                loss, count = learn(step)
                size = int(self._learner.chunk_sizes[step.chunk])
                with self._lock:
                    mean_loss = self._position.advance(step.epoch, size, loss, count)
                    self._task.advance(size, loss=mean_loss)
        except BaseException:
            self._pause.set()
            raise

    def _take(self) -> Step | None:
        with self._lock:
            step = next(self._steps, None)
            self._taken += step is not None
            return step
