"""The time that validation takes, against a bare lxml parse of the same files."""

import gzip
import hashlib
from functools import partial
from pathlib import Path

from lxml import etree

import harmonizer
from benchmarks.timing import Figure, best_in_turns
from harmonizer import stored
from harmonizer.formats import inline_reader
from harmonizer.formats.corpus_reader import corpus_documents
from harmonizer.round_folder import RoundFolder

_TARGET = 2.5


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


def measure(round: RoundFolder, scratch: Path) -> Figure:
    store = FolderStore(scratch)
    corpus = stored.save_corpus(corpus_documents(round.corpus), store)
    times = []
    for _, _, path in round.runs:
        parses = partial(_parse_whole, path), partial(_parse_streaming, path)
        *bare, ours = best_in_turns(*parses, partial(_validate, path, corpus, store))
        # The faster of lxml's two ways counts, so that the ratio is not flattered.
        times.append((ours, min(bare)))
    ours, lxml = map(sum, zip(*times, strict=True))
    ratios = [own / bare for own, bare in times]
    detail = f"{ours:.1f} s, {lxml:.1f} s; {min(ratios):.1f} to {max(ratios):.1f} by run"
    return Figure("Validate and store, times lxml's parse", ours / lxml, _TARGET, detail)
