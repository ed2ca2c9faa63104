"""Worker processes for one command."""

import gc
import multiprocessing
import os
import pickle
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import lru_cache
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from calbc.cli import GC_THRESHOLD
from calbc.cli.console import fail
from harmonizer.core.corpus import Progress, no_progress
from harmonizer.formats.base.format import FORMATS
from harmonizer.metrics.shared.metric import METRICS
from harmonizer.store.folder import FolderStore

_KILLED = "A worker process was killed, perhaps for lack of memory. Try fewer --jobs."


class Calls:
    """Calls of one function that are under way."""

    def __init__(self, futures: list[Future[str]], store: FolderStore) -> None:
        self._futures, self._store = futures, store

    def results(self, progress: Progress = no_progress) -> list[Any]:
        results = []
        for future in self._futures:
            try:
                results.append(pickle.loads(self._store.get(future.result())))
            except BrokenProcessPool:
                fail(_KILLED)
            progress(len(results), len(self._futures))
        return results


class Processes:
    """They start at once, so that they are ready when the first work is.

    Functions and results go through the command's own temporary folder, and the pipes carry only digests.
    """

    def __init__(self, count: int, folder: Path) -> None:
        context, self._folder = multiprocessing.get_context("spawn"), folder
        self._lifeline, self._holding = context.Pipe(duplex=False)
        with _inherited_settings():
            self._pool = ProcessPoolExecutor(count, context, _set_up, (self._lifeline,))
            for _ in range(count):
                self._pool.submit(int)

    def begin(self, function: Callable[[Any], Any], arguments: Iterable[Any]) -> Calls | None:
        """None if the function cannot be sent to another process, as a plug-in's model may not."""
        try:
            pickled = pickle.dumps(function)
        except (pickle.PicklingError, TypeError, AttributeError):
            return None
        store = FolderStore(self._folder)
        digest = store.put(pickled)
        try:
            return Calls(
                [self._pool.submit(_call, self._folder, digest, argument) for argument in arguments], store
            )
        except BrokenProcessPool:
            fail(_KILLED)

    def close(self) -> None:
        """It does not wait for their work."""
        self._holding.close()
        self._pool.shutdown()
        self._lifeline.close()


@contextmanager
def _inherited_settings() -> Iterator[None]:
    """For the processes that start in this block."""
    # Ctrl-C reaches all processes, and only the command should react to it.
    handler, safe_path = signal.signal(signal.SIGINT, signal.SIG_IGN), os.getenv("PYTHONSAFEPATH", "")
    # Otherwise they would import a file such as select.py from the current folder.
    os.environ["PYTHONSAFEPATH"] = "1"
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        os.environ["PYTHONSAFEPATH"] = safe_path


def _set_up(lifeline: Connection) -> None:
    from harmonizer.methods.shared.method import METHODS  # Only here, so that scoring need not load them.

    def end_with_command() -> None:
        # The pipe ends when the command closes it or dies.
        lifeline.poll(None)
        os._exit(0)

    threading.Thread(target=end_with_command, daemon=True).start()
    gc.set_threshold(GC_THRESHOLD)
    # A plug-in has to be loaded by its registry before a pickle imports it.
    for registry in (FORMATS, METHODS, METRICS):
        len(registry)


@lru_cache(1)
def _function(folder: Path, digest: str) -> Any:
    return pickle.loads(FolderStore(folder).get(digest))


def _call(folder: Path, digest: str, argument: Any) -> str:
    return FolderStore(folder).put(pickle.dumps(_function(folder, digest)(argument)))
