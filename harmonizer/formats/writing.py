"""Writing annotations in any format. The same annotations always give the same bytes."""

import gzip
import secrets
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO, NamedTuple

from harmonizer.annotations import Annotations, Row, by_document
from harmonizer.corpus import Corpus, Document, Progress, no_progress
from harmonizer.formats import inline_writer, pubtator, standoff, table
from harmonizer.formats.streams import StrPath
from harmonizer.problems import quoted, refusal


class _Writer(NamedTuple):
    render: Callable[[Document, list[Row]], str]
    header: str = ""
    footer: str = ""


WRITERS = {
    "iexml": _Writer(inline_writer.render, inline_writer.HEADER, inline_writer.FOOTER),
    "standoff": _Writer(standoff.render, standoff.HEADER, standoff.FOOTER),
    "tsv": _Writer(table.render, table.HEADER),
    "pubtator": _Writer(pubtator.render),
}
_SUFFIXES = {".xml": "iexml", ".iexml": "iexml", ".tsv": "tsv", ".pubtator": "pubtator"}


def output_format(path: StrPath, format: str | None = None) -> str:
    name = Path(path).name
    format = format or _SUFFIXES.get(Path(name.lower().removesuffix(".gz")).suffix)
    if format not in WRITERS:
        message = f"Give {quoted(name)} one of the endings {', '.join(_SUFFIXES)}, or name one of the formats"
        raise refusal("bad-setting", f"{message} {', '.join(WRITERS)}.")
    return format


def write(
    annotations: Annotations, path: StrPath, *, format: str | None = None, progress: Progress = no_progress
) -> None:
    """Write the covered documents, whole or not at all. A name that ends in `.gz` is gzipped.

    `format` is `iexml`, `standoff`, `tsv` or `pubtator`; by default the name's ending picks it.
    """
    _write(by_document(annotations), int(annotations._covered.sum()), path, format, progress)


def write_corpus(corpus: Corpus, path: StrPath) -> None:
    _write(((document, []) for document in corpus), len(corpus), path, None, no_progress)


def _write(
    documents: Iterable[tuple[Document, list[Row]]],
    total: int,
    path: StrPath,
    format: str | None,
    progress: Progress,
) -> None:
    writer = WRITERS[output_format(path, format)]
    with (
        replacing(path) as file,
        _compressed(file) if str(path).lower().endswith(".gz") else nullcontext(file) as out,
    ):
        out.write(writer.header.encode())
        for done, (document, rows) in enumerate(documents, start=1):
            out.write(writer.render(document, rows).encode())
            progress(done, total)
        out.write(writer.footer.encode())


def _compressed(file: BinaryIO) -> gzip.GzipFile:
    # No name and no time in the header, so that equal content gives equal bytes.
    return gzip.GzipFile(filename="", mode="wb", compresslevel=6, fileobj=file, mtime=0)


@contextmanager
def replacing(path: StrPath) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is complete."""
    if Path(path).exists() and not Path(path).is_file():
        # A device or a pipe, such as /dev/stdout, must be written to and never replaced.
        with Path(path).open("wb") as file:
            yield file
        return
    target = Path(path).resolve()
    partial = target.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        with partial.open("xb") as file:
            yield file
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
