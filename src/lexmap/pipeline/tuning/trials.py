"""Running trials, here or on a cluster, and remembering what each one answered."""

import dataclasses
import json
import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np

import lexmap
from lexmap import progress
from lexmap.corpus.corpus import Corpus
from lexmap.corpus.options import CorpusOptions
from lexmap.errors import LexmapError
from lexmap.evaluation.exam import Exam
from lexmap.evaluation.ranking import Paper, mean_scores
from lexmap.files import writing
from lexmap.storage.folder import open_folder
from lexmap.workers import ordered_map

RECORDS = "answers"

# Later trials can change the common items and so the order, but seldom by more than this.
_KEPT = 3


@dataclass(frozen=True)
class Run:
    """One trial, with all that a worker needs."""

    key: str
    """The same for the same corpus, options and exams."""
    label: str
    kind: str
    corpus: Corpus
    options: dict[str, Any]
    exams: list[Exam]
    scratch: Path

    @property
    def kept(self) -> Path:
        """Where its model or hierarchy lies, for as long as it may win."""
        return self.scratch / "kept" / self.key

    @property
    def record(self) -> Path:
        return self.scratch / RECORDS / f"{self.key}.json"


@dataclass(frozen=True)
class Outcome:
    seconds: float | None = None
    answers: list[np.ndarray] = dataclasses.field(default_factory=list)
    """To each exam's items, with NaN for those that are not covered."""
    error: str = ""

    @classmethod
    def read(cls, path: Path) -> "Outcome":
        fields = json.loads(path.read_bytes())
        return cls(fields["seconds"], [np.array(values, float) for values in fields["answers"]])

    def write(self, path: Path) -> None:
        answers = [np.where(np.isnan(one), None, one).tolist() for one in self.answers]  # type: ignore[call-overload]
        with writing(path) as stream:
            stream.write(json.dumps({"seconds": self.seconds, "answers": answers}).encode())


class Contest:
    """The trials of one grid. Only the results of the few that lead are kept on disk."""

    def __init__(self, runs: list[Run], scheduler: Any) -> None:
        self._runs, self._scheduler = {run.key: run for run in runs}, scheduler
        self.exams = runs[0].exams
        self.outcomes: dict[str, Outcome] = {}
        self._leaders: list[str] = []
        # For each exam's items: NaN if some trial does not cover it, and otherwise zero.
        self._gaps = [np.zeros(1) for _ in self.exams]

    def adopt(self, earlier: Path, winner: str) -> None:
        """Take over what an earlier grid, stored in this folder, shares with this one."""
        for run in self._runs.values():
            with suppress(FileNotFoundError, ValueError, KeyError):
                if not run.record.exists():
                    Outcome.read(earlier / RECORDS / run.record.name).write(run.record)
                if run.key == winner and not run.kept.exists():
                    shutil.copytree(earlier / run.kind, run.kept)

    def run(self) -> Run:
        """Run the trials that have no record yet, and give the winner, whose result is kept."""
        for run in self._runs.values():
            if run.record.exists():
                self._enter(run, Outcome.read(run.record))
        if self.outcomes:
            progress.note(f"{len(self.outcomes)} of {len(self._runs)} trials are already done")
        waiting = [run for key, run in self._runs.items() if key not in self.outcomes]
        announce = self._announcer(len(waiting))
        with self._attempting(waiting) as outcomes:
            for run, outcome in zip(waiting, outcomes, strict=True):
                self._enter(run, outcome)
                announce(run, outcome)
                self._discard_losers()
        while not _is_kept(winner := self._runs[self.ranked()[0]]):
            progress.note(f"training {winner.label} again, as it leads and was not kept")
            with self._attempting([winner]) as outcomes:
                self._enter(winner, next(outcomes))
            if not self.outcomes[winner.key].error and not _is_kept(winner):
                raise LexmapError(
                    f"the workers do not share {winner.scratch}; put -o on a shared file system"
                )
        return winner

    def papers(self, keys: Iterable[str] | None = None) -> tuple[list[str], list[Paper]]:
        """The trials that worked, and their answers to the items that all trials so far cover."""
        done = list(keys or self._runs)
        worked = [key for key in done if not self.outcomes[key].error]
        if not worked:
            raise LexmapError(f"every trial failed; the first said: {self.outcomes[done[0]].error}")
        by_exam = zip(*(self.outcomes[key].answers for key in worked), strict=True)
        return worked, [
            Paper.of(exam, np.array(answers) + gaps)
            for exam, answers, gaps in zip(self.exams, by_exam, self._gaps, strict=True)
        ]

    def ranked(self, keys: Iterable[str] | None = None) -> list[str]:
        worked, papers = self.papers(keys)
        return [worked[number] for number in np.argsort(-mean_scores(papers), kind="stable")]

    def _attempting(self, runs: list[Run]) -> AbstractContextManager[Iterator[Outcome]]:
        if self._scheduler is not None:
            runs = list(map(_for_cluster, runs))
        # Here, trials take turns, since each of them can use every core.
        return ordered_map(attempt, runs, workers=1, scheduler=self._scheduler)

    def _enter(self, run: Run, outcome: Outcome) -> None:
        self.outcomes[run.key] = outcome
        if not outcome.error:
            self._gaps = [
                gaps + 0 * new for gaps, new in zip(self._gaps, outcome.answers, strict=True)
            ]
            if run.kept.exists():
                self._leaders.append(run.key)

    def _discard_losers(self) -> None:
        if len(self._leaders) > _KEPT:
            with suppress(LexmapError):  # Too few common items are reported at the end.
                self._leaders = self.ranked(self._leaders)
            while len(self._leaders) > _KEPT:
                shutil.rmtree(self._runs[self._leaders.pop()].kept, ignore_errors=True)

    def _announcer(self, count: int) -> Callable[[Run, Outcome], None]:
        began, before = time.monotonic(), len(self.outcomes)

        def tell(run: Run, outcome: Outcome) -> None:
            title = f"trial {len(self.outcomes)} of {len(self._runs)}, {run.label}"
            if outcome.error:
                progress.warn(f"{title}, failed: {outcome.error}")
                return
            papers = map(Paper.of, run.exams, (answers[None] for answers in outcome.answers))
            done = len(self.outcomes) - before
            left = timedelta(seconds=round((time.monotonic() - began) / done * (count - done)))
            progress.note(f"{title}: {mean_scores(papers)[0]:.3f}; {left} left")

        return tell


def attempt(run: Run) -> Outcome:
    """Train, answer the exams and keep the result. Only a fault of the disk ends the grid."""
    try:
        began = time.perf_counter()
        result = _make(run)
        outcome = Outcome(time.perf_counter() - began, [_sit(exam, result) for exam in run.exams])
    except OSError:
        raise
    except Exception as error:
        is_ours = isinstance(error, LexmapError)
        return Outcome(error=str(error) if is_ours else f"{type(error).__name__}: {error}")
    shutil.rmtree(run.kept, ignore_errors=True)
    result.save(run.kept)
    outcome.write(run.record)
    return outcome


def _make(run: Run) -> Any:
    options = {name: v for name, v in run.options.items() if name not in CorpusOptions.names()}
    if run.kind == "hierarchy":
        return lexmap.learn_hierarchy(run.corpus, **options)
    return lexmap.train(run.corpus, workspace=run.scratch / "tables", **options)


def _sit(exam: Exam, result: Any) -> np.ndarray:
    covered = exam.covered(result)
    if (count := int(covered.sum())) < exam.fewest:
        raise LexmapError(exam.too_few("it covers", count))
    answers = np.full(len(covered), np.nan)
    answers[covered] = exam.answer(result, np.flatnonzero(covered))
    return answers


def _for_cluster(run: Run) -> Run:
    """Without the arrays that its corpus has opened, and on the one thread that a task gets."""
    corpus = Corpus(run.corpus.folder, run.corpus.analyser)
    return dataclasses.replace(run, corpus=corpus, options={"threads": 1} | run.options)


def _is_kept(run: Run) -> bool:
    with suppress(LexmapError):
        return bool(open_folder(run.kept, run.kind))
    return False
