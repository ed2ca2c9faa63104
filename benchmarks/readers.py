"""How each reader's time and memory grow when its input grows tenfold. Linux only."""

import gzip
import multiprocessing
import os
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import harmonizer
from benchmarks.memory import peak_mib
from benchmarks.other_writers import OTHER_WRITERS
from benchmarks.scaling import scale
from benchmarks.timing import Figure
from harmonizer import storage
from harmonizer.core.annotations import by_document
from harmonizer.core.problems import ProblemLog
from harmonizer.disk.collector import collector_paused
from harmonizer.files import RoundFolder
from harmonizer.formats.base.raw import ReadRequest
from harmonizer.ingest.corpus_reader import corpus_documents
from harmonizer.ingest.input_reader import InputReader
from harmonizer.pipeline import Validation, run_locally
from harmonizer.plugins import FORMATS, Loss
from harmonizer.storage import FolderStore

_GROWTH = 10
# Two timings of the same work differ by about this much on a busy machine.
_NOISE = 1.25
# A reader that streams keeps only its caches, which are bounded.
_MAX_STREAMING_GROWTH = 1.5
# The names in an archive are listed and sorted before any file is read.
_NOT_STREAMING = ("brat",)


class _Input(NamedTuple):
    format: str
    path: Path
    corpus: harmonizer.Corpus
    spans: int


class _Cost(NamedTuple):
    seconds: float
    mib: float


_Work = Callable[[_Input], None]


def _read(input: _Input) -> None:
    """The reader alone: every document is parsed and dropped."""
    with collector_paused(), InputReader(input.path, ReadRequest(), ProblemLog()).opened() as documents:
        deque(documents, maxlen=0)


def _validate(input: _Input) -> None:
    validation = Validation(input.path, input.corpus, FolderStore(input.path.parent), stop_words=())
    if (kept := run_locally(validation).receipt["kept"]) != input.spans:
        raise RuntimeError(f"{input.format}: wrote {input.spans:,} spans and read {kept:,}.")


def _measured(work: _Work, input: _Input) -> _Cost:
    start = time.process_time()
    work(input)
    return _Cost(time.process_time() - start, peak_mib(os.getpid()))


def _cost(work: _Work, input: _Input) -> _Cost:
    """In a new process, so that no cache and no peak of memory carries over."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measured, work, input).result()


def _files(run: harmonizer.Annotations, folder: Path) -> Iterator[tuple[str, Path, int]]:
    """The run in each format, and the number of spans that the file holds."""
    for format in (name for name, plugin in FORMATS.items() if plugin.writes()):
        losses = harmonizer.write(run, path := folder / f"run{FORMATS[format].download_ending()}")
        yield format, path, len(run) - losses.get(Loss.OVERLAPS, 0)
    for format, writer in OTHER_WRITERS.items():
        with gzip.open(path := folder / "run.gz", "wb", compresslevel=1) as file:
            spans = writer(by_document(run), file)
        yield format, path, spans


def _inputs(round: RoundFolder) -> Iterator[_Input]:
    store = FolderStore(folder := round.corpus.parent)
    record = storage.save_corpus(corpus_documents(round.corpus), store)
    run = harmonizer.read(round.runs[0].path, storage.StoredCorpus(record, store))
    for format, path, spans in _files(run, folder):
        yield _Input(format, path, storage.StoredCorpus(record, store), spans)
        path.unlink()


def _compare(work: _Work, small: _Input, large: _Input) -> tuple[_Cost, _Cost]:
    """The small file is read before and after the large one, so that both meet the same noise."""
    before, costly, after = (_cost(work, input) for input in (small, large, small))
    return _Cost((before.seconds + after.seconds) / 2, before.mib), costly


def measure(source: RoundFolder, scratch: Path, abstracts: int) -> Iterator[Figure]:
    source, sizes = source._replace(runs=source.runs[:1]), (abstracts, _GROWTH * abstracts)
    inputs = (_inputs(scale(source, scratch / str(size), size)) for size in sizes)
    for small, large in zip(*inputs, strict=True):
        memory = _GROWTH if small.format in _NOT_STREAMING else _MAX_STREAMING_GROWTH
        for name, work in (("reader", _read), ("validation", _validate)):
            first, more = _compare(work, small, large)
            detail = f"{first.seconds:.1f} s, {more.seconds:.1f} s"
            yield Figure(
                f"{small.format} {name}, growth of time",
                more.seconds / first.seconds,
                _GROWTH * _NOISE,
                detail,
            )
            detail = f"{first.mib:.0f} MiB, {more.mib:.0f} MiB"
            yield Figure(f"{small.format} {name}, growth of memory", more.mib / first.mib, memory, detail)
