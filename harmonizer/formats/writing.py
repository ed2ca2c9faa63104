"""Writing annotations in any format. The same annotations always give the same bytes."""

import gzip
import secrets
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, BinaryIO, NamedTuple

from harmonizer.annotations import Annotations, Row, by_document
from harmonizer.corpus import Corpus, Document, Progress, no_progress
from harmonizer.formats import (
    bioc_json,
    bioc_xml,
    brat,
    conll_writer,
    inline_writer,
    jsonl,
    parquet,
    pubtator,
    standoff,
    table,
)
from harmonizer.formats.streams import StrPath
from harmonizer.problems import quoted, refusal

_Documents = Iterable[tuple[Document, list[Row]]]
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


@dataclass(frozen=True)
class TextFormat:
    render: Callable[[Document, list[Row]], str]
    header: str = ""
    footer: str = ""
    separator: str = ""

    def __call__(self, documents: _Documents, file: IO[bytes]) -> None:
        file.write(self.header.encode())
        for number, (document, rows) in enumerate(documents):
            file.write((self.separator * bool(number) + self.render(document, rows)).encode())
        file.write(self.footer.encode())


class _Writer(NamedTuple):
    save: Callable[[_Documents, IO[bytes]], None]
    endings: tuple[str, ...]
    lacks: tuple[str, ...] = ()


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
    "brat": _Writer(brat.save, (".zip",)),
    "conll": _Writer(
        TextFormat(conll_writer.render), (".conll", ".iob", ".bio"), (OVERLAPS, "concepts", *_PROVENANCE)
    ),
    "jsonl": _Writer(TextFormat(jsonl.render), (".jsonl",)),
    "parquet": _Writer(parquet.save, (".parquet",)),
}
_ENDINGS = {ending: format for format, writer in WRITERS.items() for ending in writer.endings}


def output_format(path: StrPath, format: str | None = None) -> str:
    name = Path(path).name
    fitting = [ending for ending in _ENDINGS if name.lower().removesuffix(".gz").endswith(ending)]
    format = format or _ENDINGS.get(max(fitting, key=len, default=""))
    if format not in WRITERS:
        message = f"Give {quoted(name)} one of the endings {', '.join(_ENDINGS)}, or name one of the formats"
        raise refusal("bad-setting", f"{message} {', '.join(WRITERS)}.")
    if _is_gzip(path) and not isinstance(WRITERS[format].save, TextFormat):
        raise refusal("bad-setting", f"The format {format} is compressed already. Drop the ending .gz.")
    return format


def write(
    annotations: Annotations, path: StrPath, *, format: str | None = None, progress: Progress = no_progress
) -> dict[str, int]:
    """Write the covered documents, whole or not at all, and count by reason what the format could not hold.

    `format` is `iexml`, `standoff`, `tsv`, `pubtator`, `bioc`, `bioc-json`, `brat`, `conll`, `jsonl` or
    `parquet`; by default the name's ending picks it. A name that ends in `.gz` is gzipped. brat is a zip if
    the name ends in `.zip`, and otherwise a new folder.
    """
    return _write(by_document(annotations), int(annotations._covered.sum()), path, format, progress)


def write_corpus(corpus: Corpus, path: StrPath, *, format: str | None = None) -> None:
    _write(((document, []) for document in corpus), len(corpus), path, format, no_progress)


def _write(
    documents: _Documents, total: int, path: StrPath, format: str | None, progress: Progress
) -> dict[str, int]:
    format = output_format(path, format)
    writer, losses = WRITERS[format], Counter[str]()

    def fitted() -> _Documents:
        for done, (document, rows) in enumerate(documents, start=1):
            kept = conll_writer.without_overlaps(rows) if OVERLAPS in writer.lacks else rows
            for reason in writer.lacks:
                losses[reason] += len(rows) - len(kept) if reason == OVERLAPS else _COUNTS[reason](kept)
            yield document, kept
            progress(done, total)

    if format == "brat" and Path(path).suffix.lower() != ".zip":
        _write_folder(brat.files(fitted()), Path(path))
    else:
        with replacing(path) as file, _compressed(file) if _is_gzip(path) else nullcontext(file) as out:
            writer.save(fitted(), out)
    return dict(+losses)


def _is_gzip(path: StrPath) -> bool:
    return str(path).lower().endswith(".gz")


def _compressed(file: BinaryIO) -> Any:
    # No name and no time in the header, so that equal content gives equal bytes.
    return gzip.GzipFile(filename="", mode="wb", compresslevel=6, fileobj=file, mtime=0)


def _partial(target: Path) -> Path:
    return target.with_name(f".{secrets.token_hex(8)}.partial")


def _write_folder(files: Iterable[tuple[str, str]], path: Path) -> None:
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        message = f"{quoted(path.name)} exists already. Name a new or empty folder, or a .zip."
        raise refusal("unreadable-file", message)
    partial = _partial(target := path.resolve())
    partial.mkdir()
    try:
        for name, content in files:
            # Exclusive, or ids that differ only in case would overwrite each other on some file systems.
            with (partial / name).open("xb") as file:
                file.write(content.encode())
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
