"""The time that validation takes, against a bare lxml parse of the same files."""

import gzip
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from isal import igzip
from lxml import etree

from benchmarks.timing import Figure, best_in_turns
from harmonizer import storage
from harmonizer.files import RoundFolder
from harmonizer.formats.iexml import reader
from harmonizer.ingest.corpus_reader import corpus_documents
from harmonizer.pipeline import Validation, run_locally
from harmonizer.storage import FolderStore

_TARGET = 2.5
_Unzip = Callable[[Path], Any]


def _parse_whole(path: Path, unzip: _Unzip) -> None:
    with unzip(path) as file:
        etree.parse(file)


def parse_streaming(path: Path, unzip: _Unzip) -> None:
    with unzip(path) as file:
        for _, article in etree.iterparse(file, tag="PubmedArticle"):
            article.clear()


def validate_upload(path: Path, corpus: storage.CorpusRecord, store: FolderStore) -> None:
    """What a worker does with an upload, with nothing remembered from an earlier one."""
    reader.classify.cache_clear()
    run_locally(Validation(path, storage.StoredCorpus(corpus, store), store))


def measure(round: RoundFolder, scratch: Path) -> Figure:
    store = FolderStore(scratch)
    corpus = storage.save_corpus(corpus_documents(round.corpus), store)
    times = []
    for _, _, path in round.runs:
        parses = [
            partial(parse, path, unzip)
            for unzip in (gzip.open, igzip.open)
            for parse in (_parse_whole, parse_streaming)
        ]
        *bare, ours = best_in_turns(*parses, partial(validate_upload, path, corpus, store))
        # The faster of lxml's two ways counts, so that the ratio is not flattered.
        times.append((ours, min(bare[:2]), min(bare[2:])))
    ours, lxml, with_isal = map(sum, zip(*times, strict=True))
    ratios = [seconds / bare for seconds, bare, _ in times]
    detail = (
        f"{ours:.1f} s, {lxml:.1f} s; {min(ratios):.1f} to {max(ratios):.1f} by run; "
        f"{ours / with_isal:.1f} if lxml too gunzips with ISA-L"
    )
    return Figure("Validate and store, times lxml's parse", ours / lxml, _TARGET, detail)
