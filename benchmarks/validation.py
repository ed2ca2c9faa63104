"""The time that validation takes, against a bare lxml parse of the same files."""

import gzip
import hashlib
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from lxml import etree

import harmonizer
from harmonizer import stored
from harmonizer.formats import inline_reader
from harmonizer.formats.corpus_reader import corpus_documents
from harmonizer.round_folder import RoundFolder

_REPEATS = 3


class FolderStore:
    def __init__(self, path: Path) -> None:
        self._path = path

    def put(self, content: bytes) -> str:
        digest = hashlib.sha256(content).hexdigest()
        (self._path / digest).write_bytes(content)
        return digest

    def get(self, digest: str) -> bytes:
        return (self._path / digest).read_bytes()


def _parse_whole(path: Path) -> None:
    with gzip.open(path) as file:
        etree.parse(file)


def _parse_streaming(path: Path) -> None:
    with gzip.open(path) as file:
        for _, article in etree.iterparse(file, tag="PubmedArticle"):
            article.clear()


def _validate(path: Path, corpus: stored.Record, store: FolderStore) -> None:
    """What a worker does with an upload, with nothing remembered from an earlier one."""
    inline_reader.classify.cache_clear()
    stored.save_annotations(harmonizer.validate(path, stored.StoredCorpus(corpus, store))[0], store)


def _command(path: Path, corpus: Path) -> None:
    command = [sys.executable, "-m", "calbc", "validate", str(path), "--corpus", str(corpus)]
    subprocess.run(command, check=True, capture_output=True)


def _seconds(work: Callable[[], None]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _compare(files: list[Path], work: Callable[[], None]) -> tuple[float, float]:
    """The best times of a bare parse and of `work`, taken in turns so that both meet the same noise."""
    bare, ours = list[float](), []
    for _ in range(_REPEATS):
        # The faster of lxml's two ways counts, so that the ratio is not flattered.
        bare += (
            sum(_seconds(partial(parse, f)) for f in files) for parse in (_parse_whole, _parse_streaming)
        )
        ours.append(_seconds(work))
    return min(bare), min(ours)


def measure(round: RoundFolder, scratch: Path) -> float:
    """Print a row for each run, and return the ratio over all of them."""
    store = FolderStore(scratch)
    corpus = stored.save_corpus(corpus_documents(round.corpus), store)
    rows = {
        f"{team}/{name}": _compare([path], partial(_validate, path, corpus, store))
        for team, name, path in round.runs
    }
    total = rows["all runs"] = sum(bare for bare, _ in rows.values()), sum(ours for _, ours in rows.values())
    first = round.runs[0].path
    rows["the command: start-up, corpus, one run"] = _compare(
        [round.corpus, first], partial(_command, first, round.corpus)
    )
    print(f"{'Validate, trim and store':42}{'lxml s':>8}{'calbc s':>9}{'ratio':>7}")
    for name, (bare, ours) in rows.items():
        print(f"{name:42}{bare:8.2f}{ours:9.2f}{ours / bare:7.2f}")
    return total[1] / total[0]
