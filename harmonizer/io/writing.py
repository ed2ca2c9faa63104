"""Writing annotations in any format. The same annotations always give the same bytes."""

import secrets
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from itertools import chain, count
from pathlib import Path
from typing import IO, BinaryIO, NamedTuple

from harmonizer.core.annotations import Annotations, Row, by_shard
from harmonizer.core.corpus import Corpus, Progress, no_progress
from harmonizer.core.problems import quoted, refusal
from harmonizer.formats import brat, jsonl, parquet, pubtator, standoff, table
from harmonizer.formats import iexml as inline_writer
from harmonizer.formats.bioc import as_json as bioc_json
from harmonizer.formats.bioc import as_xml as bioc_xml
from harmonizer.formats.conll import writer as conll_writer
from harmonizer.io import archive_writer
from harmonizer.io.format import Documents, TextFormat, compressed, without_text
from harmonizer.io.layout import without_overlaps
from harmonizer.io.sentences import with_sentences
from harmonizer.io.streams import StrPath

OVERLAPS = "overlapping spans"
# What a format may have no room for, and how much of it a document's spans have.
_COUNTS: dict[str, Callable[[list[Row]], int]] = {
    "concepts": lambda rows: sum(len(row[3]) for row in rows),
    "lists of teams": lambda rows: sum(bool(row[4]) for row in rows),
    "vote counts": lambda rows: sum(bool(votes) for row in rows for _, votes in row[3]),
    "confidences": lambda rows: sum(row[5] is not None for row in rows),
    "documents without spans": lambda rows: int(not rows),
}
_PROVENANCE = ("lists of teams", "vote counts", "confidences")


class _Writer(NamedTuple):
    save: Callable[[Documents, IO[bytes]], None]
    endings: tuple[str, ...]
    lacks: tuple[str, ...] = ()


def _save_brat(documents: Documents, file: IO[bytes]) -> None:
    archive_writer.save_tar(brat.files(documents), file)


WRITERS = {
    "iexml": _Writer(
        TextFormat(inline_writer.render, inline_writer.HEADER, inline_writer.FOOTER), (".xml", ".iexml")
    ),
    "standoff": _Writer(
        TextFormat(standoff.render, standoff.HEADER, standoff.FOOTER), (".standoff.xml",), _PROVENANCE
    ),
    "tsv": _Writer(TextFormat(table.render, table.HEADER), (".tsv",), ("documents without spans",)),
    "pubtator": _Writer(TextFormat(pubtator.render), (".pubtator",), _PROVENANCE),
    "bioc": _Writer(TextFormat(bioc_xml.render, bioc_xml.HEADER, bioc_xml.FOOTER), (".bioc.xml", ".bioc")),
    "bioc-json": _Writer(
        TextFormat(bioc_json.render, bioc_json.HEADER, bioc_json.FOOTER, bioc_json.SEPARATOR), (".json",)
    ),
    "brat": _Writer(_save_brat, (".brat.tar", ".tar", ".zip")),
    "conll": _Writer(
        TextFormat(conll_writer.render), (".conll", ".iob", ".bio"), (OVERLAPS, "concepts", *_PROVENANCE)
    ),
    "jsonl": _Writer(TextFormat(jsonl.render), (".jsonl",)),
    "parquet": _Writer(parquet.save, (".parquet",)),
}
_ENDINGS = {ending: format for format, writer in WRITERS.items() for ending in writer.endings}
WITHOUT_TEXT = ("standoff", "tsv")


def download_ending(format: str) -> str:
    """An ending that picks the format, and with which `write` gives one compressed file in bounded memory."""
    return WRITERS[format].endings[0] + ".gz" * (format != "parquet")


def output_format(path: StrPath, format: str | None = None, *, text: bool = True) -> str:
    name = Path(path).name
    fitting = [ending for ending in _ENDINGS if name.lower().removesuffix(".gz").endswith(ending)]
    format = format or _ENDINGS.get(max(fitting, key=len, default=""))
    if format not in WRITERS:
        message = f"Give {quoted(name)} one of the endings {', '.join(_ENDINGS)}, or name one of the formats"
        raise refusal("bad-setting", f"{message} {', '.join(WRITERS)}.")
    if _is_gzip(path) and (format == "parquet" or (format == "brat" and not _is_tar(path))):
        raise refusal("bad-setting", "Drop the ending .gz. Parquet takes none, and brat only as .tar.gz.")
    if not text and format not in WITHOUT_TEXT:
        raise refusal("bad-setting", f"Only {' and '.join(WITHOUT_TEXT)} can be written without text.")
    return format


def write(
    annotations: Annotations,
    path: StrPath,
    *,
    format: str | None = None,
    text: bool = True,
    progress: Progress = no_progress,
) -> dict[str, int]:
    """Write the covered documents, whole or not at all, and count by reason what the format could not hold.

    `format` is `iexml`, `standoff`, `tsv`, `pubtator`, `bioc`, `bioc-json`, `brat`, `conll`, `jsonl` or
    `parquet`; by default the name's ending picks it. A name that ends in `.gz` is gzipped. brat is an archive
    if the name ends in `.zip`, `.tar` or `.tar.gz`, and otherwise a new folder. Without `text`, `standoff`
    and `tsv` hold neither documents nor mentions as text, only their offsets.
    """
    format, shards = output_format(path, format, text=text), by_shard(annotations)
    shards = shards if text else map(without_text, shards)
    return _write(shards, int(annotations.covered.sum()), path, format, progress)


def write_corpus(corpus: Corpus, path: StrPath, *, format: str | None = None) -> None:
    """The texts alone, split into sentences if they are not yet."""
    shards: Iterable[Documents] = ([(with_sentences(d), []) for d in s.documents] for s in corpus.shards())
    _write(shards, len(corpus), path, output_format(path, format), no_progress)


def _write(
    shards: Iterable[Documents], total: int, path: StrPath, format: str, progress: Progress
) -> dict[str, int]:
    writer, losses = WRITERS[format], Counter[str]()
    done = count(1)

    def fitted(documents: Documents) -> Documents:
        for document, rows in documents:
            kept = without_overlaps(rows) if OVERLAPS in writer.lacks else rows
            for reason in writer.lacks:
                losses[reason] += len(rows) - len(kept) if reason == OVERLAPS else _COUNTS[reason](kept)
            yield document, kept
            progress(next(done), total)

    documents = fitted(chain.from_iterable(shards))
    if format == "brat" and Path(path).suffix.lower() == ".zip":
        with replacing(path) as file:
            archive_writer.save_zip(brat.files(documents), file)
    elif format == "brat" and not _is_tar(path):
        _write_folder(brat.files(documents), Path(path))
    elif _is_gzip(path) and isinstance(writer.save, TextFormat) and not writer.save.separator:
        with replacing(path) as file:
            file.writelines(writer.save.framed(writer.save.piece(fitted(shard)) for shard in shards))
    else:
        with replacing(path) as file, compressed(file) if _is_gzip(path) else nullcontext(file) as out:
            writer.save(documents, out)
    return dict(+losses)


def _is_gzip(path: StrPath) -> bool:
    return str(path).lower().endswith(".gz")


def _is_tar(path: StrPath) -> bool:
    return str(path).lower().endswith((".tar", ".tar.gz"))


def _partial(target: Path) -> Path:
    return target.with_name(f".{secrets.token_hex(8)}.partial")


def _write_folder(files: archive_writer.Files, path: Path) -> None:
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        message = f"{quoted(path.name)} exists already. Name a new or empty folder, or a .zip."
        raise refusal("unreadable-file", message)
    partial = _partial(target := path.resolve())
    try:
        archive_writer.save_folder(files, partial)
        partial.replace(target)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


@contextmanager
def replacing(path: StrPath) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is complete."""
    if Path(path).exists() and not Path(path).is_file():
        # A device or a pipe, such as /dev/stdout, must be written to and never replaced.
        with Path(path).open("wb") as file:
            yield file
        return
    partial = _partial(target := Path(path).resolve())
    try:
        with partial.open("xb") as file:
            yield file
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
