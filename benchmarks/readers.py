"""How each reader's time and memory grow when its input grows tenfold. Linux only."""

import gzip
import multiprocessing
import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import harmonizer
from benchmarks.memory import peak_mib
from benchmarks.other_writers import OTHER_WRITERS
from benchmarks.scaling import scale
from benchmarks.validation import FolderStore
from harmonizer import stored
from harmonizer.annotations import by_document
from harmonizer.formats.collector import collector_paused
from harmonizer.formats.corpus_reader import corpus_documents
from harmonizer.formats.source import Request
from harmonizer.formats.sources import Sources
from harmonizer.formats.writing import OVERLAPS, WRITERS, download_ending
from harmonizer.problems import ProblemLog
from harmonizer.round_folder import RoundFolder

GROWTH = 10
# Two timings of the same work differ by about this much on a busy machine.
_NOISE = 1.25
# A reader that streams keeps only its caches, which are bounded.
_MAX_STREAMING_GROWTH = 1.5
# The names in an archive are listed and sorted before any file is read.
_NOT_STREAMING = ("brat",)


class _Cost(NamedTuple):
    seconds: float
    mib: float
    spans: int


class _Row(NamedTuple):
    reading: _Cost
    validating: _Cost


def _read(path: Path, corpus: harmonizer.Corpus) -> int:
    """The reader alone: every document is parsed and dropped."""
    with collector_paused():
        documents = Sources(path, Request(), ProblemLog()).documents()
        return sum(len(document.stated) + len(document.meanings) for document in documents)


def _validate(path: Path, corpus: harmonizer.Corpus) -> int:
    return harmonizer.validate(path, corpus, stop_words=())[1].kept


_Work = Callable[[Path, harmonizer.Corpus], int]


def _measured(work: _Work, path: Path, corpus: harmonizer.Corpus) -> _Cost:
    start = time.process_time()
    count = work(path, corpus)
    return _Cost(time.process_time() - start, peak_mib(os.getpid()), count)


def _cost(work: _Work, path: Path, corpus: harmonizer.Corpus) -> _Cost:
    """In a new process, so that no cache and no peak of memory carries over."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measured, work, path, corpus).result()


def _files(run: harmonizer.Annotations, folder: Path) -> Iterator[tuple[str, Path, int]]:
    """The run in each format, and the number of spans that the file holds."""
    for format in WRITERS:
        losses = harmonizer.write(run, path := folder / f"run{download_ending(format)}")
        yield format, path, len(run) - losses.get(OVERLAPS, 0)
    for format, writer in OTHER_WRITERS.items():
        with gzip.open(path := folder / "run.gz", "wb", compresslevel=1) as file:
            spans = writer(by_document(run), file)
        yield format, path, spans


def _rows(round: RoundFolder, scratch: Path) -> dict[str, _Row]:
    store, rows = FolderStore(scratch), {}
    record = stored.save_corpus(corpus_documents(round.corpus), store)
    corpus = stored.StoredCorpus(record, store)
    run = harmonizer.read(round.runs[0].path, stored.StoredCorpus(record, store))
    for format, path, spans in _files(run, scratch):
        rows[format] = _Row(_cost(_read, path, corpus), _cost(_validate, path, corpus))
        if rows[format].validating.spans != spans:
            raise SystemExit(f"{format}: wrote {spans:,} spans and read {rows[format].validating.spans:,}.")
        path.unlink()
    return rows


def measure(source: RoundFolder, scratch: Path, abstracts: int) -> bool:
    """Print a row for each format, and tell whether all of them grow slowly enough."""
    source, sizes = source._replace(runs=source.runs[:1]), (abstracts, GROWTH * abstracts)
    small, large = (_rows(scale(source, scratch / str(size), size), scratch) for size in sizes)
    print(f"{source.runs[0].team}/{source.runs[0].name}, at {sizes[0]:,} and {sizes[1]:,} abstracts\n")
    columns = ("reader, CPU s", "reader, MiB", "validation, CPU s", "validation, MiB")
    print(f"{'':14}" + "".join(f"{column:>22}" for column in columns))
    missed = []
    for format in small:
        (read, validated), (read_more, validated_more) = small[format], large[format]
        figures = [
            (read.seconds, read_more.seconds, GROWTH * _NOISE),
            (read.mib, read_more.mib, GROWTH if format in _NOT_STREAMING else _MAX_STREAMING_GROWTH),
            (validated.seconds, validated_more.seconds, GROWTH * _NOISE),
            (validated.mib, validated_more.mib, GROWTH),
        ]
        print(f"{format:14}" + "".join(f"{a:8.1f}{b:7.1f}{f'x{b / a:.1f}':>7}" for a, b, _ in figures))
        missed += [format] * any(after > limit * before for before, after, limit in figures)
    print(f"\nReaders that grow too fast: {', '.join(missed) or 'none'}.")
    return not missed
