"""What each second way of reading or writing a format buys, against the plain way that it repeats."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from unittest.mock import patch

import harmonizer
from benchmarks.timing import Figure, best_in_turns
from benchmarks.validation import validate_upload
from harmonizer import storage
from harmonizer.files import RoundFolder, corpus_documents
from harmonizer.formats.iexml.citations import CitationFormat
from harmonizer.formats.shared.xml.format import XmlFormat
from harmonizer.plugins import FORMATS, TextFormat

# Below these, a short cut is not worth its code.
_READING_TARGET, _WRITING_TARGET = 1.3, 2


def _figure(name: str, quick: float, plain: float, target: float) -> Figure:
    return Figure(name, plain / quick, target, f"{quick:.2f} s, {plain:.2f} s", more_is_better=True)


def measure_reading(round: RoundFolder, scratch: Path) -> Figure:
    store = storage.FolderStore(scratch)
    corpus = storage.save_corpus(corpus_documents(round.corpus), store)
    validate = partial(validate_upload, round.runs[0].path, corpus, store)

    def validate_with_parser() -> None:
        with patch.object(CitationFormat, "read_ahead", XmlFormat.read_ahead):
            validate()

    quick, plain = best_in_turns(validate, validate_with_parser)
    return _figure("Plain citations, times as fast as the parser", quick, plain, _READING_TARGET)


def measure_writing(runs: list[harmonizer.Run]) -> Iterator[Figure]:
    """The first shard of the two downloads that every release has."""
    silver = harmonizer.harmonize(runs).annotations
    shard, spans = next(iter(silver.corpus.shards())), silver.tables[0]
    for name, text in (("iexml", True), ("tsv", False)):
        format = FORMATS.create(name)
        assert isinstance(format, TextFormat)
        quick, plain = best_in_turns(
            partial(format.render_shard, shard, spans, text=text),
            partial(TextFormat.render_shard, format, shard, spans, text=text),
        )
        yield _figure(f"{name} by shard, times as fast as by document", quick, plain, _WRITING_TARGET)
