"""Where a command keeps its corpus and spans, and who works on them. That depends on the corpus's size."""

import os
import signal
import sys
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import harmonizer
from calbc.cli import at_exit
from calbc.cli.processes import Processes
from harmonizer.core.corpus import SHARD_SIZE, Progress
from harmonizer.pipeline.steps import Step, run_locally
from harmonizer.store.folder import FolderStore

Result = TypeVar("Result")

# In characters, with some added for each document. These are about 8,000 and 20,000 abstracts.
_LARGEST_IN_MEMORY = 16_000_000
_LARGEST_IN_ONE_PROCESS = 40_000_000
_ADDED_FOR_A_DOCUMENT = 500
# Each process takes a few hundred MiB.
MOST_JOBS_BY_DEFAULT = 8


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workspace:
    """A small corpus stays in memory. A larger one goes into a temporary `store`, for `jobs` to share."""

    def __init__(self, jobs: int | None) -> None:
        self.jobs = jobs or min(_cores(), MOST_JOBS_BY_DEFAULT)
        self.store: FolderStore | None = None
        self.processes: Processes | None = None
        self._size = 0

    def corpus(self, documents: Iterator[harmonizer.Document]) -> harmonizer.Corpus:
        first = deque[harmonizer.Document]()
        for document in documents:
            first.append(self._counted(document))
            if self._size > _LARGEST_IN_MEMORY:
                break
        else:
            return harmonizer.Corpus(first)
        from harmonizer.store.parquet import StoredCorpus, save_corpus  # Only here, because it loads PyArrow.

        folder = _temporary_folder()

        def all_documents() -> Iterator[harmonizer.Document]:
            while first:
                yield first.popleft()
            for document in map(self._counted, documents):
                if self._size > _LARGEST_IN_ONE_PROCESS and self.jobs > 1 and not self.processes:
                    self.processes = Processes(self.jobs, folder)
                    at_exit.callback(self.processes.close)
                yield document

        self.store = FolderStore(folder)
        return StoredCorpus(save_corpus(all_documents(), self.store, shard_size=SHARD_SIZE), self.store)

    def _counted(self, document: harmonizer.Document) -> harmonizer.Document:
        self._size += len(document.text) + _ADDED_FOR_A_DOCUMENT
        return document

    def run(self, step: Step[Any, Result], progress: Progress) -> Result:
        calls = self.processes.begin(step.work, step.plan()) if self.processes else None
        return step.combine(calls.results(progress)) if calls else run_locally(step, progress)


def _temporary_folder() -> Path:
    # By default these signals would end the process without any cleaning up.
    for number in (known for known in signal.Signals if known.name in ("SIGTERM", "SIGHUP")):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, lambda received, _: sys.exit(128 + received))
            at_exit.callback(signal.signal, number, signal.SIG_DFL)
    return Path(at_exit.enter_context(TemporaryDirectory(prefix="calbc-")))
